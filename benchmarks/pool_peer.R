# Pool a linear analysis of a long file with mice, and print it as CSV.
#
#   Rscript pool_peer.R COMPLETED.csv FORMULA
suppressMessages(library(mice))
args <- commandArgs(trailingOnly = TRUE)
imputations <- as.mids(read.csv(args[1]))
fits <- lapply(complete(imputations, "all"), function(table) lm(as.formula(args[2]), table))
write.csv(summary(pool(fits))[c("term", "estimate", "std.error", "df")], row.names = FALSE)
