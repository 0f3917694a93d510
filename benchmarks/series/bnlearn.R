# Usage: Rscript bnlearn.R SHIFTED.csv. Prints the search's time, and then an arc a line.
suppressMessages(library(bnlearn))
records <- read.csv(commandArgs(trailingOnly = TRUE)[1], na.strings = "-1", colClasses = "factor")
past <- grep("_0$", names(records), invert = TRUE, value = TRUE)
forbidden <- expand.grid(from = names(records), to = past, stringsAsFactors = FALSE)
forbidden <- forbidden[forbidden$from != forbidden$to, ]

started <- Sys.time()
found <- suppressWarnings(if (anyNA(records)) {
  structural.em(records, maximize.args = list(blacklist = forbidden), fit = "bayes", impute = "parents")
} else {
  hc(records, blacklist = forbidden)
})
writeLines(format(as.numeric(Sys.time() - started, units = "secs")))
writeLines(paste(found$arcs[, "from"], found$arcs[, "to"]))
