# A wording is a frame with a relation's phrases filled in.
#   {A} {B}          the captions                    {length}   a rounded length
#   {is} {does} {s}  agree with A, as {it} does      {is_B}     agrees with B
#   [than] [more] [bare] [offset] [either]   each of the relation's phrases of that kind, in turn
#   [not than]                      the same, for the opposite relation
# A frame that uses a kind of phrase which its relation lacks is skipped for that relation.
relations:
  left:
    either: [farther left]
    than: [to the left of, farther left than, farther to the left than]
    more: [farther to the left, more to the left, on the left]
    bare: [To the left, On the left]
    offset: [to the left of, farther left than]
  right:
    either: [farther right]
    than: [to the right of, farther right than, farther to the right than]
    more: [farther to the right, more to the right, on the right]
    bare: [To the right, On the right]
    offset: [to the right of, farther right than]
  above:
    either: [higher up]
    than: [higher up than, positioned higher than, at a higher level than]
    more: [higher up, positioned higher, at a higher level]
    bare: [Higher up, Higher]
    offset: [above, higher than]
  below:
    either: [lower down]
    than: [lower down than, positioned lower than, at a lower level than]
    more: [lower down, positioned lower, at a lower level]
    bare: [Lower down, Lower]
    offset: [below, lower than]
  front:
    either: [closer, nearer]
    than: [closer to the camera than, nearer to the viewer than, more in the foreground than]
    more: [closer to the camera, nearer to the viewer, in front]
    bare: [Closer, Nearer]
    offset: [closer to the camera than, nearer to the viewer than]
  behind:
    either: [farther away, farther back]
    than: [farther from the camera than, farther from the viewer than, more in the background than]
    more: [farther from the camera, farther from the viewer, farther back]
    bare: [Farther away, Farther back]
    offset: [farther from the camera than, farther from the viewer than]
  tall:
    either: [taller]
    than: [taller than, taller in real life than, greater in height than]
    more: [taller, taller in real life, greater in height]
    bare: [Taller]
    same: [about the same height]
  short:
    either: [shorter]
    than: [shorter than, shorter in real life than, smaller in height than]
    more: [shorter, shorter in real life, smaller in height]
    bare: [Shorter]
    same: [about the same height]
  wide:
    either: [wider]
    than: [wider than, wider from left to right than, wider from side to side than]
    more: [wider, wider from left to right, wider from side to side]
    bare: [Wider]
    same: [about the same width]
  thin:
    either: [narrower]
    than: [narrower than, narrower from left to right than, narrower from side to side than]
    more: [narrower, narrower from left to right, narrower from side to side]
    bare: [Narrower]
    same: [about the same width]
  big:
    either: [bigger]
    than: [bigger than, larger in real life than, physically larger than]
    more: [bigger, larger in real life, physically larger]
    bare: [Bigger, Larger]
  small:
    either: [smaller]
    than: [smaller than, smaller in real life than, physically smaller than]
    more: [smaller, smaller in real life, physically smaller]
    bare: [Smaller]

predicate:
  questions:
    - "{is} {A} [than] {B}?"
    - "In this scene, {is} {A} [than] {B}?"
    - "Would you say that {A} {is} [than] {B}?"
    - "Is it true that {A} {is} [than] {B}?"
    - "Can you tell me whether {A} {is} [than] {B}?"
    - "Judging by the photo, {is} {A} [than] {B}?"
    - "Compared with {B}, {is} {A} [more]?"
    - "Yes or no: {is} {A} [than] {B}?"
  agree:
    - "Yes."
    - "Yes, {it} {is}."
    - "Yes, {A} {is} [than] {B}."
    - "Yes, {it} {is} [than] {B}."
    - "Yes, {A} {is} [more]."
  disagree:
    - "No."
    - "No, {it} {is} not."
    - "No, {A} {is} [not than] {B}."
    - "No, {it} {is} [not than] {B}."
    - "No, {B} {is_B} [more]."

# In these answers, A is the object chosen, whichever place it had in the question.
choice:
  questions:
    - "Which is [more], {A} or {B}?"
    - "Which one is [more]: {A} or {B}?"
    - "Of {A} and {B}, which is [more]?"
    - "Between {A} and {B}, which one is [more]?"
    - "Look at {A} and {B}. Which is [more]?"
    - "Can you tell which is [more], {A} or {B}?"
    - "In this scene, which is [more]: {A} or {B}?"
    - "Compare {A} with {B}. Which one is [more]?"
  answers:
    - "{A}."
    - "It is {A}."
    - "That would be {A}."
    - "{A} {is} [more]."
    - "{A} {is} [than] {B}."
    - "Of the two, {A} {is} [more]."

# A question offers both relations, in either order. Its answer states the true one.
classify:
  questions:
    - "{is} {A} [either] or [not either] than {B}?"
    - "In this scene, {is} {A} [either] or [not either] than {B}?"
    - "Compared with {B}, {is} {A} [either] or [not either]?"
    - "Would you say that {A} {is} [either] or [not either] than {B}?"
    - "Tell me whether {A} {is} [either] or [not either] than {B}."
    - "Relative to {B}, {is} {A} [either] or [not either]?"
    - "Judging by the photo, {is} {A} [either] or [not either] than {B}?"
    - "Can you tell if {A} {is} [either] or [not either] than {B}?"
    - "In your estimate, {is} {A} [either] or [not either] than {B}?"
    - "Say whether {A} {is} [either] or [not either] than {B}."
  answers:
    - "[bare]."
    - "{A} {is} [than] {B}."
    - "{it} {is} [than] {B}."
    - "{A} {is} [more]."
  ties:
    - "They are [same]."
    - "{A} and {B} are [same]."
    - "Neither: they are [same]."

# Of `level`, the bottoms are compared, and the questions say so.
difference:
  questions:
    - "By how much {is} {A} [offset] {B}?"
    - "{A} {is} [offset] {B}. By how much?"
    - "By what distance {is} {A} [offset] {B}?"
    - "Estimate by how much {A} {is} [offset] {B}."
    - "Can you tell by how much {A} {is} [offset] {B}?"
    - "In this scene, {A} {is} [offset] {B}. By what distance?"
    - "Roughly by how much {is} {A} [offset] {B}?"
    - "Give the distance by which {A} {is} [offset] {B}."
    - "{A} {is} [offset] {B}, but by how much?"
    - "Judging by the photo, by how much {is} {A} [offset] {B}?"
  answers:
    - "By about {length}."
    - "By roughly {length}."
    - "{A} {is} about {length} [offset] {B}."
    - "{it} {is} roughly {length} [offset] {B}."
  measured:
    lateral: ["Measure between their centers.", "Compare their centers."]
    level: ["Compare their lowest points.", "Measure between their lowest points."]

lengths:
  - "{length}."
  - "About {length}."
  - "Roughly {length}."
  - "Around {length}."
  - "Approximately {length}."
  - "I would say about {length}."

# Each of an estimate's `quantities` is put into each of these.
asking:
  - "What is [quantity]?"
  - "Estimate [quantity]."
  - "Can you estimate [quantity]?"
  - "Roughly what is [quantity]?"
  - "Give [quantity]."
  - "Judging by the photo, what is [quantity]?"
  - "Please tell me [quantity]."
  - "What would you say is [quantity]?"

estimates:
  distance:
    quantities:
      - "the distance between the centers of {A} and {B}"
      - "the center-to-center distance from {A} to {B}"
    questions:
      - "How far {is} {A} from {B}, center to center?"
      - "How far apart are {A} and {B}, measured between their centers?"
      - "How far is it from the center of {A} to the center of {B}?"
      - "Measured from center to center, how far {is} {A} from {B}?"
    answers:
      - "Their centers are about {length} apart."
      - "{A} {is} about {length} from {B}."
      - "The distance is roughly {length}."
      - "{A} and {B} are around {length} apart."
  gap:
    quantities:
      - "the gap between {A} and {B}"
      - "the shortest distance between {A} and {B}"
    questions:
      - "How much space is there between {A} and {B}?"
      - "How close {does} {A} come to {B}?"
      - "How big is the gap between {A} and {B}?"
      - "At their nearest points, how far apart are {A} and {B}?"
    answers:
      - "The gap is about {length}."
      - "There is a gap of roughly {length} between them."
      - "{A} come{s} within about {length} of {B}."
      - "At their nearest, they are around {length} apart."
  height:
    quantities:
      - "the height of {A}"
      - "the overall height of {A}"
    questions:
      - "How tall {is} {A}?"
      - "About how tall {is} {A}?"
      - "How much {does} {A} measure from bottom to top?"
      - "In real life, how tall {is} {A}?"
    answers:
      - "{A} {is} about {length} tall."
      - "{it} {is} roughly {length} tall."
      - "The height of {A} is around {length}."
      - "{it} measure{s} about {length} from bottom to top."
  width:
    quantities:
      - "the width of {A} as seen here"
      - "the left-to-right extent of {A} in this view"
    questions:
      - "From left to right, as seen here, how wide {is} {A}?"
      - "As seen from the camera, how wide {is} {A}?"
      - "In this view, how much {does} {A} measure across?"
      - "From this viewpoint, how far across {does} {A} extend?"
    answers:
      - "{A} {is} about {length} across."
      - "{it} {is} roughly {length} wide, as seen here."
      - "{A} span{s} around {length} from left to right."
      - "{it} measure{s} about {length} across."
  elevation:
    quantities:
      - "the elevation of the bottom of {A} above the ground"
      - "the distance from the ground to the bottom of {A}"
    questions:
      - "How far above the ground is the bottom of {A}?"
      - "How high off the ground is the lowest point of {A}?"
      - "How far is it from the ground up to the bottom of {A}?"
      - "At what height above the ground is the bottom of {A}?"
    answers:
      - "{A} {is} about {length} above the ground."
      - "{it} {is} roughly {length} off the ground."
      - "The bottom of {A} is around {length} up."
      - "The elevation is about {length}."
  camera_distance:
    quantities:
      - "the distance from the camera to {A}"
      - "the distance between the camera and the center of {A}"
    questions:
      - "How far {is} {A} from the camera?"
      - "How far from the camera is the center of {A}?"
      - "How far is it from the camera to {A}?"
      - "At what distance from the camera {is} {A}?"
    answers:
      - "{A} {is} about {length} from the camera."
      - "{it} {is} roughly {length} away."
      - "The camera is around {length} from {A}."
      - "The distance is about {length}."
  vertical_distance:
    quantities:
      - "the vertical distance between the centers of {A} and {B}"
      - "the difference in level between the centers of {A} and {B}"
    questions:
      - "How far apart are the centers of {A} and {B} vertically?"
      - "Vertically, how far is the center of {A} from the center of {B}?"
      - "Measured straight up or down, how far apart are the centers of {A} and {B}?"
      - "By how much do the centers of {A} and {B} differ in level?"
    answers:
      - "The vertical distance is about {length}."
      - "They are roughly {length} apart vertically."
      - "{A} and {B} differ in level by around {length}."
      - "Vertically, {A} {is} about {length} from {B}."
  horizontal_distance:
    quantities:
      - "the horizontal distance between the centers of {A} and {B}"
      - "the distance between the centers of {A} and {B} as seen from above"
    questions:
      - "How far apart are the centers of {A} and {B} horizontally?"
      - "Ignoring height, how far is the center of {A} from the center of {B}?"
      - "On a plan of the scene, how far apart would the centers of {A} and {B} be?"
      - "Measured along the ground, how far apart are the centers of {A} and {B}?"
    answers:
      - "The horizontal distance is about {length}."
      - "They are roughly {length} apart horizontally."
      - "Seen from above, {A} and {B} are around {length} apart."
      - "Horizontally, {A} {is} about {length} from {B}."
