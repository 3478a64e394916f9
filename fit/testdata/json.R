# json writes a list or a vector of other than one element as an array or object.
json <- function(x) {
  if (is.data.frame(x)) x <- lapply(seq_len(nrow(x)), function(i) as.list(x[i, ]))
  if (!is.list(x) && length(x) == 1) {
    return(if (is.na(x)) "null" else if (is.character(x)) encodeString(x, quote = '"') else sprintf("%.12g", x))
  }
  items <- vapply(x, json, "")
  if (is.null(names(x))) return(paste0("[", paste(items, collapse = ","), "]"))
  paste0("{", paste0('"', names(x), '":', items, collapse = ","), "}")
}
