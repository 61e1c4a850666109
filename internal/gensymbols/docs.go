package main

func docsFile(string, []*loaded) ([]byte, error) { return nil, nil }
