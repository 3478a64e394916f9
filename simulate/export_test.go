package simulate

// PaperModel lends the paper's design to the external tests.
var PaperModel = paperModel
