# The composer's wordings. A slot in capitals is cited with its box.
# Each ask_ wording must be one that rationales/composer.py can read back.

ask_exists:
  - Is there {a_noun} in the image?
  - Is there {a_noun} in this photo?
  - Can you see {a_noun} in this picture?
  - Does the image contain {a_noun}?
  - Does this photo show {a_noun}?
  - Are there any {nouns} in the picture?
  - Are any {nouns} visible in this image?
ask_count:
  - How many {nouns} are in the image?
  - How many {nouns} are there?
  - How many {nouns} can you see in this photo?
  - How many {nouns} are visible in the picture?
  - What is the number of {nouns} in this image?
ask_relation:
  - Is the {a} {relation} the {b} in the image?
  - In this photo, is the {a} {relation} the {b}?
  - Does the {a} appear {relation} the {b} in this picture?
ask_side:
  - Is the {a} to the {first} or to the {second} of the {b} in the image?
  - In this picture, is the {a} {first} or {second} of the {b}?
ask_half:
  - Is the {a} on the {first} or the {second} side of the image?
  - Which side of the photo is the {a} on?
ask_colour:
  - What color is the {a}?
  - What is the main color of the {a} in this photo?
ask_text_on:
  - What is written on the {a}?
  - What does the text on the {a} say?
ask_largest_text:
  - What does the largest text in the image say?
  - What is the most prominent text in this photo?

conclusion:
  - So the answer is {answer}.
  - The answer is therefore {answer}.
  - The answer is {answer}.
  - That makes the answer {answer}.
  - Hence the answer is {answer}.

locate:
  - "{A} is {place}."
  - "{A} appears {place}."
  - I can see {A} {place}.
  - "{place}, I find {A}."
  - "{A} can be seen {place}."
locate_next:
  - "{A} is {place}."
  - Next, {A} is {place}.
  - I find {A} {place}.
  - As for {A}, its place is {place}.
locate_plain:
  - First I find {A}.
  - The question is about {A}.
  - I start from {A}.
locate_pair:
  - The question is about {A} and {B}.
  - First I find {A}, and then {B}.
  - The two things to compare are {A} and {B}.
  - I locate {A} and {B} in the photo.
locate_three:
  - The question is about {ALL}.
  - First I find {ALL}.
  - I locate {ALL} in the photo.

look_for:
  - I look through the photo for {nouns}.
  - I check the scene for {nouns}.
  - The question is whether {nouns} are in view.
found:
  - There is {A} {place}.
  - "{A} is visible {place}."
  - "{place}, there is {A}."
  - I can see {A} {place}.
survey:
  - The photo shows {ALL}.
  - In the scene I can see {ALL}.
  - Looking around, I find {ALL}.
  - What stands out is {ALL}.
none_found:
  - There is no {noun} there, or anywhere else in the frame.
  - Checking the rest of the photo, I see no {noun}.
  - No {noun} appears, in front or in the background.
  - I find no {noun} in any part of the scene.

counted:
  - From left to right, I see {ALL}.
  - Going across the photo from the left, there is {ALL}.
  - "I count them from the left: {ALL}."
no_more:
  - There are no other {nouns} in view, which makes {count}.
  - The rest of the photo has no other {nouns}, so the count is {count}.
  - I see no other {nouns}, and the total comes to {count}.

related:
  - Comparing their positions, {A} is {relation} {B}.
  - In the frame, {A} lies {relation} {B}.
  - This puts {A} {relation} {B}.
linked:
  - In the scene, {A} is {relation} {B}.
  - Looking at the two together, {A} is {relation} {B}.
apart:
  - There is clear space between {A} and {B}.
  - In the frame, {A} lies wholly apart from {B}.
half:
  - The center of that region lies in the {side} half of the frame.
  - Most of that region falls {side} of the photo's middle.

colour:
  - Most of its visible surface is {colour}.
  - Looking at that region, its main color is {colour}.
  - The color that covers most of it is {colour}.
text_on:
  - On it, {T} reads "{text}".
  - It carries {T}, which reads "{text}".
  - Looking closer, {T} says "{text}".
largest_text:
  - The tallest lettering is {T} {place}.
  - Of all the writing in view, {T} {place} is the largest.
reads:
  - It reads "{text}".
  - The characters spell "{text}".
only_kind:
  - Its shape and features are those of {a_noun}.
  - By its look, it is {a_noun}.
ruled_out:
  - That rules out {options}.
  - It does not fit the other options, {options}.

height:
  - The height of {A} comes to about {length}.
  - From bottom to top, I estimate {length} for {A}.
width:
  - The width of {A} comes to about {length}.
  - From side to side, I estimate {length} for {A}.
distance:
  - The distance from {A} to {B} is about {length}.
  - Between the centers of {A} and {B}, I estimate {length}.
gap:
  - The gap between {A} and {B} is about {length}.
  - I estimate {length} of free space between {A} and {B}.
judge_depth:
  - I judge the distance from the camera.
  - Next I consider depth in the scene.
judge_size:
  - I allow for the distance from the camera, which changes how large things look.
  - Size in the photo depends on distance, so I judge the real size.
judge_space:
  - I place them in the scene, taking depth into account.
  - Then I judge their positions in three dimensions.
judge_level:
  - I judge the height at which the bottom sits, along gravity.
  - What counts here is the lowest point, measured upward.
judge_lateral:
  - I compare their sideways positions, as the camera sees them.
  - Next I look at where their centers lie from left to right.

ask_nearest:
  - Which is closer to {a}, {b} or {c}?
  - Of {b} and {c}, which is nearer to {a}?
nearest:
  - The shorter distance is the one to {a}.
  - The smaller of the two distances belongs to {a}.
ask_fit:
  - Would {a} fit between {b} and {c}, going by its width?
  - Is the gap between {b} and {c} wide enough for {a}?
fits:
  - The gap is clearly wider than that.
  - That is well under the size of the gap.
does_not_fit:
  - The gap is clearly narrower than that.
  - That is well over the size of the gap.
ask_isosceles:
  - Do {a}, {b} and {c} form a roughly isosceles triangle?
  - Is the triangle made by {a}, {b} and {c} roughly isosceles?
isosceles:
  - Two of the three sides are about equal.
not_isosceles:
  - All three sides differ clearly in length.
