<View>
  <Style>
    .graphcue-why:not(:empty) { margin-top: 16px; padding: 12px 16px; border-radius: 8px; background: #5468e81f; }
    .graphcue-why p { margin: 2px 0 6px; }
  </Style>
  <Text name="text" value="$text"/>
  <Choices name="label" toName="text" choice="single" showInline="true">
    <Choice value="for"/>
    <Choice value="against"/>
    <Choice value="neutral"/>
  </Choices>
  <View className="graphcue-why"/>
</View>
