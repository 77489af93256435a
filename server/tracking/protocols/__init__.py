"""One module for each way that devices report. Each turns a message into drafts of fixes."""
