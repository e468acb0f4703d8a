package postprocess

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.starlark.net/starlark"

	"trawl.example/trawl/jobs/script"
	"trawl.example/trawl/model"
)

// ErrScript means that the user's function failed, and not the storage.
var ErrScript = errors.New("the post-processing script failed")

func compileScript(s setup) step {
	if s.Process == "" {
		s.problems.Add(s.path+".process", "name the function to call, which is written def NAME(text, options)")
		return step{}
	}
	process, err := s.module.Func(s.Process, 2)
	s.problems.Check(s.path+".process", err)
	options := append(model.Object{}, s.Options...)
	return step{open: func(ctx context.Context, w io.Writer, _ string) (io.WriteCloser, error) {
		return &scriptWriter{ctx, w, s.Process, process, options}, nil
	}}
}

type scriptWriter struct {
	ctx     context.Context
	to      io.Writer
	name    string
	process *script.Func
	options model.Object
}

func (w *scriptWriter) Write(record []byte) (int, error) {
	result, err := w.process.Call(w.ctx, starlark.String(record), script.FromValue(w.options))
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrScript, err)
	}
	text, ok := result.(starlark.String)
	if !ok {
		return 0, fmt.Errorf("%w: %s returned %s, and must return text", ErrScript, w.name, result.Type())
	}
	if text != "" {
		_, err = io.WriteString(w.to, string(text))
	}
	return len(record), err
}

func (*scriptWriter) Close() error { return nil }
