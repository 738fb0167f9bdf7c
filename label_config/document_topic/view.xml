<View>
  <Header value="$title"/>
  <Text name="abstract" value="$abstract"/>
  <Header value="What is this document about?" size="5"/>
  <Choices name="topic" toName="abstract" choice="single" showInline="true">
    <Choice value="astronomy"/>
    <Choice value="biology"/>
    <Choice value="computing"/>
  </Choices>
</View>
