package mh

// Tempering describes a run of parallel tempering.
type Tempering struct{}
