# Times lavaan's sem() on 60 variables and 10 correlated factors, from the model's
# text to its standard errors. bench/compare does the same fit.
#
# usage: Rscript large_lavaan.R [repeats]
# It prints the lines that README.md describes, with the median time.
suppressMessages(library(lavaan))
repeats <- as.integer(c(commandArgs(TRUE), 10)[1])

i <- 0:59
factor <- i %/% 6
loading <- 1 + sin(i) / 2
# The last term stands in for sampling error, and is the same in any language.
cov <- outer(loading, loading) * ifelse(outer(factor, factor, "=="), 1, 0.3) +
  diag(0.8 + cos(i) / 2) +
  0.025 * sin(outer(i, i) * outer(i, i, "+"))
dimnames(cov) <- rep(list(paste0("x", i)), 2)
model <- paste0("f", factor, " =~ x", i, collapse = "\n")

# The default, then without the baseline fit that only CFI and TLI need.
for (baseline in c(TRUE, FALSE)) {
  run <- function() {
    sem(model,
      sample.cov = cov, sample.nobs = 5000, sample.cov.rescale = FALSE, baseline = baseline
    )
  }
  fit <- run()
  cpu <- replicate(repeats, sum(system.time(run())[c("user.self", "sys.self")]))
  cat(sprintf(
    '{"name": "%s", "seconds": %.6g, "chisq": [%.12g]}\n',
    if (baseline) "lavaan, defaults" else "lavaan",
    median(cpu), lavInspect(fit, "test")$standard$stat
  ))
}
