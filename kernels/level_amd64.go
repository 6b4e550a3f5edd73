//go:build !noasm

package kernels

import "golang.org/x/sys/cpu"

func supportedLevel() int {
	has := &cpu.X86
	switch {
	case !has.HasAVX2 || !has.HasBMI2 || !has.HasPOPCNT:
		return levelNone
	case has.HasAVX512F && has.HasAVX512BW && has.HasAVX512DQ && has.HasAVX512VL &&
		has.HasAVX512VBMI && has.HasAVX512VBMI2 && has.HasAVX512VPOPCNTDQ:
		return levelAVX512
	}
	return levelAVX2
}
