# Writes heavy-tailed observations and lavaan's MLM fits to them.
# usage: Rscript robust.R > robust.json
suppressMessages(library(lavaan))
source("json.R")
source("observations.R")
models <- c(
  one_factor = "f =~ x1 + x2 + x3 + x4 + x5",
  two_factors = "f =~ x1 + x2 + x3\ng =~ x4 + x5 + x6",
  unit_variances = "f =~ NA*x1 + x2 + x3\ng =~ NA*x4 + x5 + x6\nf ~~ 1*f\ng ~~ 1*g\nx3 ~~ x4",
  equalities = "f =~ x1 + a*x2 + x3\ng =~ x4 + a*x5 + b*x6\nx1 ~~ v*x1\nx4 ~~ v*x4\nd := a^2*v - b",
  mimic = "g =~ x4 + x5 + x6\ng ~ z1 + z2 + x1",
  mediation = "x4 ~ a*z1 + z2\nx5 ~ b*x4 + z2\nx6 ~ x5\nindirect := a*b",
  saturated_regression = "x4 ~ a*z1 + b*z2 + x1\nsum := a + b",
  saturated_factor = "f =~ x1 + x2 + x3",
  bound = "f =~ x1 + upper(.4)*x2 + x3\ng =~ x4 + x5 + x6"
)

gradient <- function(fit) max(abs(lavInspect(fit, "optim.gradient")))

fits <- vapply(names(models), function(name) {
  variables <- lavNames(lavaanify(models[[name]]), "ov")
  y <- x[, variables]
  # With their mirror images the rows have a mean of zero and the same x x'.
  # lavaan's own fourth moments of those are the ones about zero.
  mirrored <- sem(models[[name]], data = as.data.frame(rbind(y, -y)), estimator = "MLM",
                  fixed.x = FALSE, meanstructure = FALSE)
  mlm <- function(...) {
    sem(models[[name]], sample.cov = crossprod(y) / n, sample.nobs = n, sample.cov.rescale = FALSE,
        NACOV = lavInspect(mirrored, "gamma"), estimator = "MLM", fixed.x = FALSE, meanstructure = FALSE,
        optim.force.converged = TRUE, optim.attempts = 1, bad.marker.crit = 0, ...)
  }
  fit <- mlm(control = list(rel.tol = 1e-15, sing.tol = 1e-18, x.tol = 1e-12))
  # nlminb stops on the discrepancy, with gradients up to 4e-7, which moves the
  # scaling factor by 1e-6. Unless a bound holds, lavaan's scoring goes on from there.
  if (name != "bound") {
    scored <- mlm(start = fit, optim.method = "GN", gn.args = list(max_iter = 500, tol_g = 1e-14, tol_x = 1e-14))
    if (gradient(scored) < gradient(fit)) fit <- scored
  }
  measures <- c(ScaledChiSq = "chisq.scaled", Scaling = "chisq.scaling.factor", PValue = "pvalue.scaled",
                PlainPValue = "pvalue", RobustCFI = "cfi.robust", RobustTLI = "tli.robust", RobustRMSEA = "rmsea.robust")
  json(list(name = name, model = models[[name]], variables = variables,
            measures = setNames(as.list(fitMeasures(fit)[measures]), names(measures)),
            parameters = parameterEstimates(fit)[c("lhs", "op", "rhs", "est", "se")]))
}, "")
cat('{"columns":', json(as.list(as.data.frame(x))), ',\n"fits":[\n', paste(fits, collapse = ",\n"), "\n]}\n", sep = "")
