# Writes standard errors for a rotated efa() block that use none of lavaan's own. Where the model
# fits exactly, an estimate with the derivative G by the covariance has the variance
# 2 tr(G Sigma G Sigma) / N. Here G comes from central differences of lavaan's rotated fits.
# usage: Rscript refitted.R > refitted.json
suppressMessages(library(lavaan))
source("json.R")
model <- "efa('a')*f + efa('a')*g + efa('a')*h =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9"
n <- nrow(HolzingerSwineford1939)
fit <- function(cov, ...) {
  set.seed(1)
  # Two starts end at a worse minimum of geomin.
  sem(model, sample.cov = cov, sample.nobs = n, sample.cov.rescale = FALSE, rotation.args = list(rstarts = 5), ...)
}
values <- function(cov) {
  p <- parameterEstimates(fit(cov, se = "none", test = "none"), standardized = TRUE)
  c(p$est, p$std.all)
}
sigma <- unclass(fitted(fit(cov(HolzingerSwineford1939[, paste0("x", 1:9)]) * (n - 1) / n))$cov)
step <- 0.003
slopes <- array(0, c(length(values(sigma)), dim(sigma)))
for (i in 1:9) for (j in 1:i) {
  change <- 0 * sigma
  change[i, j] <- change[j, i] <- step
  difference <- values(sigma + change) - values(sigma - change)
  stopifnot(max(abs(difference)) < 0.1) # the same rotation
  slopes[, i, j] <- slopes[, j, i] <- difference / (if (i == j) 2 * step else 4 * step)
}
se <- matrix(apply(slopes, 1, function(g) sqrt(2 * sum(diag(g %*% sigma %*% g %*% sigma)) / n)), ncol = 2)

# lavaan's own errors, as ratios to these.
for (method in c("bordered", "delta")) {
  own <- fit(sigma, rotation.se = method)
  ratios <- cbind(parameterEstimates(own)$se, standardizedSolution(own)$se) / se
  message(method, ": ", toString(round(apply(ratios[se[, 1] > 1e-4, ], 2, range), 3)))
}
p <- parameterEstimates(own)
cat(json(list(model = model, variables = rownames(sigma), cov = c(sigma), n = n, names = paste0(p$lhs, p$op, p$rhs),
              se = se[, 1], standardizedSE = se[, 2])), "\n", sep = "")
