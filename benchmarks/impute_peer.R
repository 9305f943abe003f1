# Impute simulated studies with an R peer. Processes that share a job list share its work.
#
#   Rscript impute_peer.R JOBS.csv CLAIMS_FOLDER
#
# A job names its peer, seed, m, data and out files, and for smcfcs a model type and a formula.
suppressMessages({library(mice); library(smcfcs); library(survival)})
args <- commandArgs(trailingOnly = TRUE)
jobs <- read.csv(args[1])

with_mice <- function(data, m, numeric_method) {
  fit <- mice(data, m = m, defaultMethod = c(numeric_method, "logreg", "polyreg", "polr"), printFlag = FALSE)
  complete(fit, "all")
}

with_smcfcs <- function(data, job, binary) {
  method <- ifelse(binary, "logreg", ifelse(colSums(is.na(data)) > 0, "norm", ""))
  used <- names(data) %in% all.vars(as.formula(job$formula))
  capture.output(fit <- smcfcs(data[used], job$type, job$formula, unname(method[used]), m = job$m))
  lapply(fit$impDatasets, function(table) replace(data, used, table))
}

for (row in seq_len(nrow(jobs))) {
  job <- jobs[row, ]
  # Making a folder is atomic, so one process alone gets each job.
  if (file.exists(job$out) || !dir.create(file.path(args[2], row), showWarnings = FALSE)) next
  data <- read.csv(job$data)
  gaps <- is.na(data)
  binary <- sapply(data, function(column) anyNA(column) && all(column %in% c(0, 1, NA)))
  set.seed(job$seed)
  tables <- try(suppressWarnings(
    if (job$peer == "smcfcs") {
      with_smcfcs(data, job, binary)
    } else {
      data[binary] <- lapply(data[binary], factor)
      with_mice(data, job$m, if (job$peer == "mice_norm") "norm" else "pmm")
    }
  ))
  # The imputed cells as doubles, by table, column and row. An empty file records a failure.
  cells <- if (inherits(tables, "try-error")) numeric() else unlist(lapply(tables, function(table) {
    sapply(table, function(column) if (is.factor(column)) as.numeric(as.character(column)) else column)[gaps]
  }), use.names = FALSE)
  writeBin(as.double(cells), paste0(job$out, ".part"))
  file.rename(paste0(job$out, ".part"), job$out)
}
