# Writes lavaan's RMSEA intervals and standard errors of standardised estimates, for the
# cases in the other files.
# usage: Rscript standardized.R > standardized.json
suppressMessages(library(lavaan))
source("json.R")
source("observations.R")
read <- function(file) jsonlite::fromJSON(file, simplifyDataFrame = FALSE)

describe <- function(case, cov, n, robust = FALSE, ...) {
  cov <- matrix(cov, length(case$variables), dimnames = list(case$variables, case$variables))
  fit <- suppressWarnings(sem(case$model, sample.cov = cov, sample.nobs = n, sample.cov.rescale = FALSE,
                              fixed.x = FALSE, meanstructure = FALSE, ...))
  s <- standardizedSolution(fit)
  s <- s[s$op %in% c("=~", "~", "~~", ":="), ]
  ends <- paste0(c("rmsea.ci.lower", "rmsea.ci.upper"), if (robust) ".robust")
  json(list(name = case$name, model = case$model, variables = case$variables, cov = c(cov), n = n, robust = robust,
            interval = unname(c(fitMeasures(fit)[ends])),
            names = ifelse(s$op == ":=", s$lhs, paste0(s$lhs, s$op, s$rhs)), se = s$se))
}

stored <- lapply(setdiff(Sys.glob("[01]*.json"), "17_not_identified.json"), read)
plain <- lapply(c(stored, read("structures.json")), function(case) describe(case, case$sample_cov, case$N))
rotated <- lapply(read("exploratory.json"), function(case) {
  describe(case, case$cov, case$n, rotation.args = list(rstarts = 5))
})
robust <- lapply(Filter(function(case) case$name != "bound", read("robust.json")$fits), function(case) {
  y <- x[, case$variables]
  mirrored <- sem(case$model, data = as.data.frame(rbind(y, -y)), estimator = "MLM", # see robust.R
                  fixed.x = FALSE, meanstructure = FALSE)
  describe(case, crossprod(y) / n, n, TRUE, NACOV = lavInspect(mirrored, "gamma"), estimator = "MLM")
})
cat("[\n", paste(c(plain, rotated, robust), collapse = ",\n"), "\n]\n", sep = "")
