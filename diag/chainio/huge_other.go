//go:build !linux

package chainio

func preferHugePages([]float64) {}
