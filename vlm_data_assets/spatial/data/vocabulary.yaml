# What can be named, by family. Members of a family are easily taken for each other, so a caption
# must tell them apart as if they shared a name.
#   height, width: the usual size in metres and its spread as a share. They check the depth's scale.
#   slender: the least ratio of height to width at which that height holds.
#   said: the name in captions, where it differs from the detector's label.
#   general: the name to use when the embedder is sure of the family only.
#   also: other descriptions of the same thing, for the embedder.
#   in_pieces: masks often catch only a part of it, so a like region beside it is more of it.
#   plural: the name takes "are".
#   plain: a colour would be misleading or rude.
families:
  - person: {height: [1.68, 0.08], slender: 2.4, plain: true, also: [man, woman, child, athlete]}
  - car: {height: [1.52, 0.12], also: [parked car, suv, car on the road]}
    truck: {also: [pickup truck]}
    van: {height: [2.0, 0.2]}
  - bus: {height: [3.3, 0.18]}
    train: {height: [4.0, 0.25], also: [tram]}
  - bicycle: {height: [1.02, 0.13]}
  - motorcycle: {height: [1.1, 0.15], also: [scooter]}
  - airplane: {}
  - boat: {}
  - traffic light: {plain: true}
  - fire hydrant: {height: [0.75, 0.2]}
  - stop sign: {plain: true}
    sign: {plain: true, also: [street sign, billboard]}
  - parking meter: {}
  - traffic cone: {height: [0.65, 0.25]}
  - street lamp: {plain: true}
  - bench: {height: [0.75, 0.3]}
    ottoman: {height: [0.45, 0.15]}
  - bird: {}
  - cat: {height: [0.3, 0.35]}
  - dog: {height: [0.55, 0.4]}
  - horse: {height: [1.85, 0.2]}
  - sheep: {height: [0.85, 0.25]}
  - cow: {height: [1.4, 0.2]}
  - elephant: {height: [2.6, 0.3], plain: true}
  - bear: {}
  - zebra: {height: [1.5, 0.17], plain: true}
  - giraffe: {height: [4.4, 0.25], plain: true}
  - backpack: {height: [0.45, 0.2]}
    handbag: {}
    suitcase: {height: [0.6, 0.35]}
  - umbrella: {}
  - tie: {}
  - frisbee: {width: [0.26, 0.2]}
  - skis: {plural: true}
  - snowboard: {}
  - sports ball: {said: ball, also: [tennis ball, soccer ball]}
  - kite: {}
  - baseball bat: {}
  - baseball glove: {}
  - skateboard: {}
  - surfboard: {}
  - tennis racket: {}
  - bottle: {height: [0.2, 0.24], also: [water bottle, plastic bottle, mustard bottle, spray bottle]}
  - wine glass: {height: [0.19, 0.17], plain: true}
    cup: {height: [0.09, 0.22], also: [mug, drinking glass, plastic cup]}
  - can: {height: [0.1, 0.22], also: [tin can, can of soup, canned food]}
    jar: {height: [0.12, 0.35]}
  - bowl: {width: [0.155, 0.22]}
  - plate: {width: [0.25, 0.2], also: [plate of food]}
    tray: {}
  - fork: {plain: true}
  - knife: {plain: true}
  - spoon: {plain: true}
  - pot: {said: cooking pot, also: [frying pan]}
  - kettle: {height: [0.22, 0.2]}
  - banana: {}
  - apple: {width: [0.078, 0.15]}
  - orange: {width: [0.075, 0.17], plain: true}
  - sandwich: {plain: true}
    hot dog: {plain: true}
  - broccoli: {plain: true}
  - carrot: {plain: true}
  - pizza: {plain: true}
  - donut: {width: [0.095, 0.17]}
  - cake: {}
  - chair: {height: [0.88, 0.14], also: [armchair, office chair]}
    stool: {}
  - couch: {height: [0.86, 0.14], in_pieces: true}
  - bed: {in_pieces: true, also: [bed with a headboard, mattress, headboard]}
  - dining table: {said: table, height: [0.75, 0.15], also: [desk]}
    coffee table: {height: [0.45, 0.15]}
  - nightstand: {height: [0.66, 0.13], general: cabinet}
    dresser: {said: chest of drawers, height: [0.95, 0.3], general: cabinet, also: [dresser]}
    cabinet: {also: [kitchen cabinet, cupboard]}
    wardrobe: {height: [1.95, 0.15], general: cabinet}
  - bookcase: {also: [shelving unit]}
  - lamp: {height: [0.68, 0.3], slender: 1.3, also: [table lamp, floor lamp]}
    lampshade: {width: [0.38, 0.22]}
  - picture:
      {plain: true, general: wall decoration, also: [framed picture, framed art print, painting on a wall, poster]}
    mirror: {plain: true, general: wall decoration}
    wall decoration: {plain: true}
  - door: {height: [2.03, 0.08]}
  - window: {plain: true}
  - radiator: {}
  - pillow: {also: [cushion]}
  - towel: {}
  - potted plant: {plain: true, also: [bouquet of flowers]}
  - vase: {}
  - candle: {}
  - basket: {}
  - box: {also: [cardboard box, box of crackers, cereal box, storage box]}
  - trash can: {also: [recycling bin]}
    bucket: {}
  - toilet: {height: [0.74, 0.17]}
  - sink: {}
  - bathtub: {}
  - tv: {said: screen, plain: true, also: [television, computer monitor]}
    laptop: {width: [0.37, 0.2], plain: true}
  - mouse: {said: computer mouse, width: [0.09, 0.25]}
  - keyboard: {width: [0.42, 0.2]}
  - remote: {said: remote control}
    cell phone: {said: phone}
  - printer: {}
  - speaker: {said: loudspeaker}
  - microwave: {height: [0.31, 0.2]}
  - oven: {height: [0.92, 0.2], also: [stove]}
  - toaster: {}
  - refrigerator: {height: [1.72, 0.15]}
  - washing machine: {height: [0.88, 0.1]}
  - water heater: {height: [1.45, 0.2]}
  - book: {}
  - clock: {plain: true}
  - scissors: {plural: true}
  - teddy bear: {}
    toy: {also: [toy airplane, toy block]}
  - hair drier: {said: hair dryer}
  - toothbrush: {}
  - power drill: {}
  - fire extinguisher: {height: [0.5, 0.25]}
  - robot arm: {}

# A crop that looks most like one of these is no object to ask about.
background:
  [wall, floor, ceiling, carpet, rug, road, sidewalk, sky, cloud, grass, tree, bush, water, snow, sand,
   rock, mountain, building, house, roof, fence, pole, shadow, reflection, blurry texture, dark corner,
   wooden surface, countertop, curtain, blanket, drawer, shelf, handle,
   wheel, car window, license plate, road marking, label, logo, text, paper, lid, pipe, cable,
   ceiling light, light switch, face, hand, leg, hair, shirt, jacket, pants, shoe, hat, helmet, fur, food,
   tile, room, street, crowd, statue]
