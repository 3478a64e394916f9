# Times lavaan on the fits of a simulation study, with standard errors. As in
# mcstudy, each model is set up and fitted to the true covariance once, untimed,
# and that fit starts every replicate's.
#
# usage: Rscript replicates_lavaan.R covariances.csv model...
# The header of the CSV names the variables. Each row after it has the sample size and
# then the covariance's entries; the first is the truth. A model is lavaan syntax.
# It prints the line that README.md describes.
suppressMessages(library(lavaan))
args <- commandArgs(TRUE)
variables <- scan(args[1], "", sep = ",", nlines = 1, quiet = TRUE)
rows <- as.matrix(read.csv(args[1], header = FALSE, skip = 1))
samples <- lapply(seq_len(nrow(rows)), function(r) {
  cov <- matrix(rows[r, -1], length(variables), dimnames = list(variables, variables))
  list(n = unname(rows[r, 1]), cov = cov)
})

templates <- lapply(args[-1], function(model) {
  fit <- sem(model,
    sample.cov = samples[[1]]$cov, sample.nobs = samples[[1]]$n, sample.cov.rescale = FALSE,
    baseline = FALSE, h1 = FALSE, loglik = FALSE, implied = FALSE,
    check.start = FALSE, check.post = FALSE, check.vcov = FALSE
  )
  table <- fit@ParTable
  table$ustart <- table$start <- table$est
  list(options = fit@Options, table = table, model = fit@Model)
})

# Passing the slots skips the parser, the checks of the options and building the model.
chi_squares <- function(sample) {
  sapply(templates, function(template) {
    fit <- lavaan(
      slotOptions = template$options, slotParTable = template$table, slotModel = template$model,
      sample.cov = sample$cov, sample.nobs = sample$n
    )
    fit@test$standard$stat
  })
}

invisible(chi_squares(samples[[2]])) # loads what lavaan loads lazily
cpu <- system.time(chisq <- sapply(samples[-1], chi_squares))
cat(sprintf(
  '{"name": "lavaan", "seconds": %.6g, "chisq": [%s]}\n',
  sum(cpu[c("user.self", "sys.self")]) / (length(samples) - 1),
  paste(sprintf("%.12g", chisq), collapse = ", ")
))
