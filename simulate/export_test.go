package simulate

// PaperModel lends the paper's design to the external tests.
var PaperModel = paperModel

// Runner is an Euler or a Collapsed.
type Runner = runner
