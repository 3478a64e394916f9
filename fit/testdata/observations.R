# Sets x to n heavy-tailed observations.
set.seed(1)
n <- 200
noise <- function() rt(n, 6)
f <- noise()
g <- .5 * f + noise()
z1 <- noise()
z2 <- .4 * z1 + noise()
x <- cbind(x1 = f + noise(), x2 = .8 * f + noise(), x3 = .7 * f + .3 * g + noise(),
           x4 = g + .5 * z1 + noise(), x5 = .9 * g + .4 * z2 + noise(), x6 = .6 * g + noise(), z1, z2)
x <- round(x * exp(rnorm(n, sd = .3)), 3) # a common volatility; the means are left in
