<View>
  <Header value="Which shape does the picture show?"/>
  <Image name="image" value="$image" maxWidth="400px"/>
  <Choices name="shape" toName="image" choice="single" showInline="true">
    <Choice value="circle"/>
    <Choice value="square"/>
    <Choice value="triangle"/>
  </Choices>
</View>
