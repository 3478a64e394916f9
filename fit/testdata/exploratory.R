# Writes exploratory.json: lavaan's fits of models with efa() blocks, rotated by its default, geomin.
suppressMessages(library(lavaan))
set.seed(1)
hs <- HolzingerSwineford1939[, c(paste0("x", 1:9), "ageyr")]
block <- function(name, factors, indicators) {
  paste(paste0("efa('", name, "')*", factors, collapse = " + "), "=~", paste0("x", indicators, collapse = " + "))
}
models <- c(
  one = block("a", "f", 1:9),
  two = block("a", c("f", "g"), 1:9),
  three = block("a", c("f", "g", "h"), 1:9),
  mixed = paste(block("a", c("f", "g"), 1:6), "; h =~ x7 + x8 + x9; h ~ f + g"),
  predicted = paste(block("a", c("f", "g", "h"), 1:9), "; f + g + h ~ ageyr"),
  blocks = paste(block("a", c("f", "g"), 1:6), ";", block("b", "h", 7:9), "; x7 ~~ x8")
)
numbers <- function(x) paste0("[", paste(sprintf("%.12g", x), collapse = ","), "]")
words <- function(x) paste0("[", paste0('"', x, '"', collapse = ","), "]")
cases <- vapply(names(models), function(name) {
  fit <- sem(models[[name]], hs, fixed.x = FALSE, rotation.args = list(rstarts = 5))
  cov <- lavInspect(fit, "sampstat")$cov
  p <- parameterEstimates(fit, standardized = TRUE)
  sprintf(paste0('{"name":"%s","model":"%s","variables":%s,"cov":%s,"n":%d,"chisq":%.12g,"df":%d,\n',
                 '"names":%s,\n"estimates":%s,\n"se":%s,\n"standardized":%s}'),
          name, models[[name]], words(rownames(cov)), numbers(cov), nrow(hs), fitMeasures(fit, "chisq"),
          as.integer(fitMeasures(fit, "df")), words(paste0(p$lhs, p$op, p$rhs)), numbers(p$est), numbers(p$se),
          numbers(p$std.all))
}, "")
writeLines(c("[", paste(cases, collapse = ",\n"), "]"), "exploratory.json")
