package rtype

const stubSize = 8

func dispatch()
