# Writes lavaan's fits of many kinds of model to random covariances.
# usage: Rscript structures.R [seed] > structures.json
suppressMessages(library(lavaan))
source("json.R")
set.seed(as.integer(c(commandArgs(TRUE), 1)[1]))
two <- "f =~ .8*x1 + .7*x2 + -.6*x3\ng =~ .7*x4 + .9*x5 + .6*x6\nf ~~ .4*g"
four <- "f =~ x1 + .8*x2 + .7*x3\ng =~ x4 + .9*x5\nh =~ x6 + .8*x7\nk =~ x8 + x9\ns =~ .9*f + -.8*g + h + .7*k"
loop <- "y1 ~ .4*y2 + .7*x1\ny2 ~ -.3*y1 + .6*x2 + .4*x3\nx1 ~~ .3*x2\ny1 ~~ .2*y2"
mimic <- "f =~ y1 + .8*y2 + .7*y3\nf ~ .5*x1 + .4*x2\nz ~ .6*f + .3*x1\nx1 ~~ .3*x2"
cases <- list( # the truth, then the model
  feedback = c(loop, "y1 ~ a*y2 + x1\ny2 ~ b*y1 + x2 + x3\ngain := a*b\ntotal := a/(1 - gain)"),
  typed_exogenous_covariance = c(loop, "y1 ~ y2 + x1\ny2 ~ y1 + x2 + x3\ny1 ~~ y2\nx1 ~~ x2"),
  saturated_regression = c(loop, "y1 ~ x1 + x2 + x3"),
  saturated_factor = c(two, "f =~ x1 + x2 + x3"),
  chain = c(loop, "y1 ~ x1\ny2 ~ y1 + 0*x1 + .5*x2"),
  equal_across_factors = c(two, "f =~ x1 + a*x2 + x3\ng =~ x4 + a*x5 + x6\nx1 ~~ v*x1\nx4 ~~ v*x4\nd := a^2*v"),
  unit_variances = c(two, "f =~ NA*x1 + x2 + x3\ng =~ NA*x4 + x5 + x6\nf ~~ 1*f\ng ~~ 1*g"),
  unit_variances_equal = c(two, "f =~ NA*x1 + a*x2 + x3\ng =~ NA*x4 + a*x5 + x6\nf ~~ 1*f\ng ~~ 1*g"),
  orthogonal = c(two, "f =~ x1 + x2 + x3\ng =~ x4 + x5 + x6\nf ~~ 0*g"),
  bounds = c(two, "f =~ x1 + upper(.4)*x2 + x3\ng =~ x4 + lower(0)*x5 + x6"),
  single_indicator = c(two, "f =~ x1 + x2 + x3\ng =~ x4\nh =~ x5\nx5 ~~ .3*x5\ng ~ f\nh ~ g"),
  bystander = c(two, "f =~ x1 + x2 + x3\nx4 ~~ x5 + x1"),
  second_order = c(four, "f =~ x1 + x2 + x3\ng =~ x4 + x5\nh =~ x6 + x7\nk =~ x8 + x9\ns =~ NA*f + g + h + k\ns ~~ 1*s"),
  latent_feedback = c(four, "f =~ x1 + x2 + x3\ng =~ x4 + x5\nh =~ x6 + x7\nk =~ x8 + x9\nf ~ g + h\ng ~ f + k"),
  mimic = c(mimic, "f =~ y1 + y2 + y3\nf ~ x1 + x2\nz ~ f"),
  indicator_as_outcome = c(mimic, "f =~ y1 + y2 + y3\nf ~ x1\ny2 ~ x2\nz ~ f + y3")
)

n <- 800
fits <- vapply(names(cases), function(name) {
  model <- cases[[name]][2]
  variables <- sample(lavNames(lavaanify(model), "ov"))
  table <- lavaanify(cases[[name]][1], fixed.x = FALSE, auto.var = TRUE)
  table$ustart[is.na(table$ustart)] <- with(table[is.na(table$ustart), ], op == "=~" | lhs == rhs)
  table$free <- 0L
  truth <- fitted(lavaan(table, fixed.x = FALSE))$cov
  cov <- signif(rWishart(1, n, truth[variables, variables])[, , 1] / n, 8)
  dimnames(cov) <- list(variables, variables)
  fit <- sem(model, sample.cov = cov, sample.nobs = n, sample.cov.rescale = FALSE, fixed.x = FALSE,
             control = list(rel.tol = 1e-14, sing.tol = 1e-16), optim.force.converged = TRUE,
             optim.attempts = 1, bad.marker.crit = 0) # a second attempt rescales the model and can break a bound
  results <- as.list(fitMeasures(fit, c("df", "chisq", "pvalue", "cfi", "tli", "rmsea", "srmr", "baseline.chisq", "baseline.df")))
  results$parameters <- parameterEstimates(fit, standardized = TRUE)[c("lhs", "op", "rhs", "est", "se", "std.all")]
  indices <- suppressWarnings(modindices(fit, standardized = FALSE))
  results$modification_indices <- indices[order(-indices$mi), c("lhs", "op", "rhs", "mi", "epc")]
  json(list(name = name, model = model, variables = variables, N = n,
            sample_cov = lapply(variables, function(v) unname(cov[v, ])), results = results))
}, "")
cat("[\n", paste(fits, collapse = ",\n"), "\n]\n", sep = "")
