<View>
  <Header value="Where does this message stand on the car-free centre?"/>
  <Text name="text" value="$text"/>
  <Choices name="stance" toName="text" choice="single" showInline="true">
    <Choice value="for"/>
    <Choice value="against"/>
    <Choice value="neutral"/>
  </Choices>
</View>
