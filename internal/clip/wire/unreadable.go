package wire

// Unreadable is in the detail of a run that failed because its footage could not be read, as when a
// card is pulled out. Unlike damage, that may be mended, so the next import tries again.
const Unreadable = "the footage could not be read"
