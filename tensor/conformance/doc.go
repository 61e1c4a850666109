// Package conformance has only tests. They run one table of operations and inputs on the default
// device, and compare it with PyTorch and with finite differences.
//
// To add an operation, give it a row in table_test.go. Where gorepl differs from PyTorch on purpose,
// testdata/differences.py says how, in code, so that the result is still checked.
package conformance
