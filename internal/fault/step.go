package fault

// StepError is a failure in one step of a frame.
type StepError struct {
	Step int    // 0 is the source
	Text string // what a position in Err refers to, or empty
	Err  error
}

// InStep blames a step for err, which may be nil. An error from a frame that
// the step reads keeps the text that it has.
func InStep(err error, step int, text string) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*StepError); ok { //nolint:errorlint // one further in has been placed anew
		text = inner.Text
	}
	return &StepError{step, text, err}
}

func (e *StepError) Error() string { return e.Err.Error() }

// Unwrap gives the failure itself.
func (e *StepError) Unwrap() error { return e.Err }
