# Times lavaan's sem() on 60 variables and 10 correlated factors, from the model's
# text to its standard errors. BenchmarkFromText in package fit does the same fit.
# usage: OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 Rscript large_lavaan.R [reps]
suppressMessages(library(lavaan))
reps <- as.integer(c(commandArgs(TRUE), 10)[1])
i <- 0:59
factor <- i %/% 6
loading <- 1 + sin(i) / 2
# The last term stands in for sampling error, and is the same in any language.
cov <- outer(loading, loading) * ifelse(outer(factor, factor, "=="), 1, 0.3) + diag(0.8 + cos(i) / 2) +
  0.025 * sin(outer(i, i) * outer(i, i, "+"))
dimnames(cov) <- rep(list(paste0("x", i)), 2)
model <- paste0("f", factor, " =~ x", i, collapse = "\n")

for (baseline in c(TRUE, FALSE)) { # the default, then without the fit that only CFI and TLI need
  run <- function() sem(model, sample.cov = cov, sample.nobs = 5000, sample.cov.rescale = FALSE, baseline = baseline)
  fit <- run()
  cpu <- replicate(reps, sum(system.time(run())[c("user.self", "sys.self")]))
  cat(sprintf("baseline = %s: median CPU time %.3f s, chi-square %.4f\n", baseline, median(cpu), fitMeasures(fit, "chisq")))
}
