"""Arrays in, arrays out. The camera frame has x right, y down and z forward, in metres."""
