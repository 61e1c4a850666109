package rtype

const stubSize = 9
