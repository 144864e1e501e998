module github.com/brisk/brisk

go 1.26.0
