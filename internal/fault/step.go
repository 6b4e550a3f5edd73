package fault

import "errors"

// NoStep is the step of whatever is not part of a frame.
const NoStep = -1

// StepError is a failure in one step of a frame.
type StepError struct {
	Step int    // 0 is the source; may be NoStep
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

// Site is where a part of a plan was written.
type Site struct {
	Step     int    // of a frame, or NoStep
	Text     string // of that step
	Position int    // in Text or else in the statement, or NoPosition
}

// Nowhere is the site of what was not written in any text or step that is known.
var Nowhere = &Site{Step: NoStep, Position: NoPosition}

// At is s at another position. A nil site stays nil.
func (s *Site) At(position int) *Site {
	if s == nil {
		return nil
	}
	return &Site{s.Step, s.Text, position}
}

// Blame places err at s, which may be nil. It leaves alone an error that has a
// place already, is not ours, or comes of what the whole query has used up.
func (s *Site) Blame(err error) error {
	e, ours := errors.AsType[*Error](err)
	if _, placed := errors.AsType[*StepError](err); s == nil || !ours || placed || e.Code == OutOfMemory || e.Code == SpillFailed {
		return err
	}
	if s.Position != NoPosition {
		err = Locate(err, s.Position)
	}
	return InStep(err, s.Step, s.Text)
}
