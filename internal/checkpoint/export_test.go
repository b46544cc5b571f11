package checkpoint

// Decode is Load without the disk.
var Decode = decode
