package script

import (
	"go.starlark.net/syntax"
)

// Before code is compiled, each operation that can take much memory or time in one step is
// rewritten as a call to a guard: a + b becomes $+(a, b). No script can spell a guard's name.

func guardStatements(statements []syntax.Stmt) []syntax.Stmt {
	var guarded []syntax.Stmt
	for _, statement := range statements {
		switch s := statement.(type) {
		case *syntax.AssignStmt:
			guarded = append(guarded, guardAssignment(s)...)
		case *syntax.DefStmt:
			guardEach(s.Params)
			s.Body = guardStatements(s.Body)
		case *syntax.ExprStmt:
			s.X = guard(s.X)
		case *syntax.ForStmt:
			s.X, s.Body = guard(s.X), guardStatements(s.Body)
		case *syntax.WhileStmt:
			s.Cond, s.Body = guard(s.Cond), guardStatements(s.Body)
		case *syntax.IfStmt:
			s.Cond, s.True, s.False = guard(s.Cond), guardStatements(s.True), guardStatements(s.False)
		case *syntax.ReturnStmt:
			s.Result = guard(s.Result)
		}
		guarded = append(guarded, statement)
	}
	return guarded
}

// guardAssignment turns x += y into x += $+=(x, y). It returns the statements that must
// come first, so that the parts of a target such as a[f()] are still evaluated once.
func guardAssignment(s *syntax.AssignStmt) (before []syntax.Stmt) {
	s.LHS, s.RHS = guard(s.LHS), guard(s.RHS)
	if _, ok := guards["$"+s.Op.String()]; !ok {
		return nil
	}
	hoist := func(name string, part *syntax.Expr) syntax.Expr {
		before = append(before, assign(identifier(name, s.OpPos), *part))
		*part = identifier(name, s.OpPos)
		return identifier(name, s.OpPos)
	}
	var current syntax.Expr
	switch target := s.LHS.(type) {
	case *syntax.Ident:
		current = identifier(target.Name, target.NamePos)
	case *syntax.IndexExpr:
		current = &syntax.IndexExpr{X: hoist("$target", &target.X), Y: hoist("$index", &target.Y), Lbrack: target.Lbrack}
	case *syntax.DotExpr:
		current = &syntax.DotExpr{X: hoist("$target", &target.X), Name: target.Name, Dot: target.Dot}
	default:
		return nil
	}
	s.RHS = guardCall(s.Op.String(), s.OpPos, current, s.RHS)
	return before
}

func guardEach(list []syntax.Expr) {
	for i := range list {
		list[i] = guard(list[i])
	}
}

func guard(expression syntax.Expr) syntax.Expr {
	switch e := expression.(type) {
	case *syntax.BinaryExpr:
		e.X, e.Y = guard(e.X), guard(e.Y)
		if _, ok := guards["$"+e.Op.String()]; ok {
			return guardCall(e.Op.String(), e.OpPos, e.X, e.Y)
		}
	case *syntax.CallExpr:
		return guardInvocation(e)
	case *syntax.Comprehension:
		return guardComprehension(e)
	case *syntax.SliceExpr:
		e.X, e.Lo, e.Hi, e.Step = guard(e.X), guard(e.Lo), guard(e.Hi), guard(e.Step)
		return guardCall("made", e.Lbrack, e)
	case *syntax.CondExpr:
		e.Cond, e.True, e.False = guard(e.Cond), guard(e.True), guard(e.False)
	case *syntax.DictEntry:
		e.Key, e.Value = guard(e.Key), guard(e.Value)
	case *syntax.IndexExpr:
		e.X, e.Y = guard(e.X), guard(e.Y)
	case *syntax.LambdaExpr:
		guardEach(e.Params)
		e.Body = guard(e.Body)
	case *syntax.DictExpr:
		guardEach(e.List)
	case *syntax.ListExpr:
		guardEach(e.List)
	case *syntax.TupleExpr:
		guardEach(e.List)
	case *syntax.DotExpr:
		e.X = guard(e.X)
	case *syntax.ParenExpr:
		e.X = guard(e.X)
	case *syntax.UnaryExpr:
		e.X = guard(e.X)
	}
	return expression
}

func guardInvocation(e *syntax.CallExpr) syntax.Expr {
	guardEach(e.Args)
	for _, argument := range e.Args {
		if spread, ok := argument.(*syntax.UnaryExpr); ok && spread.Op == syntax.STAR {
			spread.X = guardCall("spread", spread.OpPos, spread.X)
		}
	}
	callee := guard(e.Fn)
	if dot, ok := callee.(*syntax.DotExpr); ok && needsMethodGuard(dot.Name.Name) {
		name := &syntax.Literal{Token: syntax.STRING, TokenPos: dot.NamePos, Value: dot.Name.Name}
		callee = guardCall("method", dot.Dot, dot.X, name)
	}
	return guardCall("call", e.Lparen, append([]syntax.Expr{callee}, e.Args...)...)
}

func guardComprehension(e *syntax.Comprehension) syntax.Expr {
	for _, clause := range e.Clauses {
		switch clause := clause.(type) {
		case *syntax.ForClause:
			clause.X = guard(clause.X)
		case *syntax.IfClause:
			clause.Cond = guard(clause.Cond)
		}
	}
	e.Body = guard(e.Body)
	if entry, ok := e.Body.(*syntax.DictEntry); ok {
		entry.Key, entry.Value = guardCall("element", e.Lbrack, entry.Key), guardCall("element", e.Lbrack, entry.Value)
	} else {
		e.Body = guardCall("element", e.Lbrack, e.Body)
	}
	return guardCall("built", e.Lbrack, guardCall("building", e.Lbrack), e)
}

func guardCall(name string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
	return &syntax.CallExpr{Fn: identifier("$"+name, at), Lparen: at, Args: args, Rparen: at}
}

func identifier(name string, at syntax.Position) *syntax.Ident {
	return &syntax.Ident{NamePos: at, Name: name}
}

func assign(target *syntax.Ident, value syntax.Expr) syntax.Stmt {
	return &syntax.AssignStmt{OpPos: target.NamePos, Op: syntax.EQ, LHS: target, RHS: value}
}
