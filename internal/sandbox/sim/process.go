package sim

import (
	"iter"
	"time"
)

// Process is ordinary blocking code, such as one Lambda invocation, that
// gives way to the rest of the world whenever it sleeps.
type Process struct {
	world *World
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool
	alarm *Timer
	dead  bool
}

// killed unwinds the stack of a process that was killed.
type killed struct{}

// Go starts fn as a process at the present moment.
func (w *World) Go(fn func()) *Process {
	p := &Process{world: w}
	p.next, p.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			p.dead = true
			delete(w.alive, p)
			if r := recover(); r != nil && r != (killed{}) {
				panic(r)
			}
		}()
		p.yield = yield
		fn()
	})
	w.alive[p] = struct{}{}
	p.alarm = w.After(0, func() { p.enter(func() { p.next() }) })
	return p
}

func (p *Process) enter(resume func()) {
	outer := p.world.current
	p.world.current = p
	defer func() { p.world.current = outer }()
	resume()
}

// Current is the running process, or nil inside a plain timer.
func (w *World) Current() *Process { return w.current }

// Sleep suspends the current process for d. Called from outside the
// simulation, as a test does, it runs the world for d instead. A timer's
// function must not call it.
func (w *World) Sleep(d time.Duration) {
	p := w.current
	if p == nil {
		w.Run(d, nil)
		return
	}
	if p.dead {
		panic(killed{})
	}
	p.alarm = w.After(d, func() { p.enter(func() { p.next() }) })
	if !p.yield(struct{}{}) {
		panic(killed{})
	}
}

// Kill ends the process where it stands. Its deferred functions run, but any
// of them that sleeps dies there. A process that kills itself does not return.
func (p *Process) Kill() {
	p.dead = true
	if p.world.current == p {
		panic(killed{})
	}
	p.alarm.Stop()
	delete(p.world.alive, p)
	p.enter(p.stop)
}

// IsKill tells code that recovers from panics which one it must pass on.
func IsKill(recovered any) bool { return recovered == killed{} }

// Close kills every process, which frees their goroutines.
func (w *World) Close() {
	for p := range w.alive {
		p.Kill()
	}
}
