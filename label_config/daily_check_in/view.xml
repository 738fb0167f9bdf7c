<View>
  <Text name="question" value="For $person: how well did you sleep on the night before $day?"/>
  <Rating name="sleep" toName="question" maxRating="5" size="large"/>
</View>
