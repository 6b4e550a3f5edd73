package function

func operators() []definition {
	return []definition{
		{"+ add", "a + b", "Adds numbers, or days to a date, an interval to a date, time, timestamp or interval, or a time to a date.",
			either(unary(false), arithmetic(add), temporalSums())},
		{"- subtract", "a - b", "Subtracts or negates. Two dates differ by days, and two timestamps by an interval.",
			either(unary(true), arithmetic(subtract), temporalDifferences())},
		{"* multiply", "a * b", "Multiplies numbers, or an interval by a number.", either(arithmetic(multiply), intervalProducts())},
		{"/", "a / b", "Divides numbers, giving a float, or an interval by a number. Division by zero gives infinity or NaN.",
			either(divide, intervalQuotient())},
		{"// divide", "a // b", "Divides integers, truncating toward zero. Division by zero is an error.", integerDivide},
		{"% mod", "a % b", "The remainder, with the sign of `a`.", remainder},
		{"^ ** pow power", "a ^ b", "Raises to a power.", overloads(pure2(power).withShortcut(squared))},
		{"||", "a || b", "Joins two strings, blobs or lists. Other values become text first.", concatOperator},
		{"&", "a & b", "Bitwise and.", masking},
		{"|", "a | b", "Bitwise or.", bitwise(func(a, b int64) int64 { return a | b })},
		{"~", "~a", "Bitwise not.", complement},
		{"<<", "a << b", "Shifts left. Losing a bit is an error.", shift(shiftLeft)},
		{">>", "a >> b", "Shifts right.", shiftingRight},
	}
}
