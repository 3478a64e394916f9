# Prints lavaan's scaled differences for nested MLM fits to the observations of robust.R.
# usage: Rscript ratio.R
suppressMessages(library(lavaan))
source("observations.R")
y <- x[, 1:6]
big <- "f =~ x1 + a*x2 + x3\ng =~ x4 + b*x5 + x6\nx1 ~~ u*x1\nx4 ~~ v*x4\nx3 ~~ c*x4\n"
mlm <- function(model) {
  mirrored <- sem(model, data = as.data.frame(rbind(y, -y)), estimator = "MLM", meanstructure = FALSE)
  sem(model, sample.cov = crossprod(y) / n, sample.nobs = n, sample.cov.rescale = FALSE,
      NACOV = lavInspect(mirrored, "gamma"), estimator = "MLM", meanstructure = FALSE)
}
for (extra in c("a == b", "c == 0", "a == b\nu == v\nc == 0")) {
  for (method in c("satorra.2000", "satorra.bentler.2001")) {
    test <- lavTestLRT(mlm(paste0(big, extra)), mlm(big), method = method, scaled.shifted = FALSE)
    cat(deparse(extra), method, format(c(diff(test$Chisq), test[2, "Chisq diff"]), digits = 8), "\n")
  }
}
