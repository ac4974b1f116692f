//! The statements inside a function.

use super::{Parsed, Parser, SMALL_KERNEL, fault, lex, past_limit};
use crate::{Body, Guard, InstId, InstRange, Instruction, Linkage, Op, Pragma, Scope, ScopeId, Span, Type, limits};
use std::borrow::Cow;

impl<'a> Parser<'a> {
    /// Reads from `{` to `}`, with the function's own scope open already.
    pub(super) fn function_body(&mut self) -> Parsed<Body> {
        self.register_ids.begin_function();
        self.body.instructions.reserve(SMALL_KERNEL);
        self.body.registers.reserve(SMALL_KERNEL);
        self.body.declarations.reserve(SMALL_KERNEL);
        self.begin_scope(None);
        while let Some(scope) = self.names.scope() {
            let start = self.cursor.offset();
            match self.cursor.peek() {
                b'{' if self.names.depth() == limits::NESTING => {
                    return past_limit(start, "braces are nested too deeply", limits::NESTING);
                }
                b'{' => {
                    self.names.open(ScopeId::new(self.body.scopes.len()));
                    self.begin_scope(Some(scope));
                }
                b'}' => self.end_scope(scope),
                0 if self.cursor.at_end() => {
                    if self.names.depth() == 1 {
                        self.complain(self.body.span().start(), "the text ends before this function is closed")?;
                    }
                    self.end_scope(scope);
                }
                b'.' if matches!(self.cursor.peek_directive(), "visible" | "weak" | "entry" | "func") => {
                    if self.names.depth() == 1 {
                        self.complain(start, "the function before this lacks a `}`")?;
                    }
                    self.end_scope(scope);
                }
                _ => {
                    if let Err(fault) = self.statement(scope) {
                        self.report(fault)?;
                        self.skip_statement(start);
                    }
                }
            }
        }
        self.resolve_labels()?;
        self.body.instructions.shrink_to_fit();
        self.body.registers.shrink_to_fit();
        self.body.declarations.shrink_to_fit();
        Ok(std::mem::take(&mut self.body))
    }

    pub(super) fn position(&self) -> InstId {
        InstId::new(self.body.instructions.len())
    }

    fn begin_scope(&mut self, parent: Option<ScopeId>) {
        let (at, start) = (self.cursor.offset(), self.position());
        self.cursor.eat(b'{');
        self.body.scopes.push(Scope { parent, instructions: InstRange { start, end: start }, span: Span::new(at..at) });
    }

    fn end_scope(&mut self, id: ScopeId) {
        let end = self.position();
        self.cursor.eat(b'}');
        let scope = &mut self.body.scopes[id.index()];
        (scope.instructions.end, scope.span) = (end, self.cursor.span_from(scope.span.start()));
        self.names.close();
    }

    /// Moves past a faulty statement: to its `;`, a brace that it did not open, or a line that starts another.
    fn skip_statement(&mut self, start: usize) {
        let reached = self.cursor.offset().max(start + 1);
        self.cursor.seek(start);
        let mut depth = 0usize;
        while !self.cursor.at_end() {
            let last = self.cursor.peek();
            self.cursor.skip_token();
            match last {
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            let next = self.cursor.peek();
            let starts_another = || {
                let is_dotted = |(_, word): (_, &[u8])| word.contains(&b'.');
                self.cursor.on_new_line()
                    && (next == b'@' || next != b'%' && lex::mnemonic(self.cursor.rest()).is_ok_and(is_dotted))
            };
            if self.cursor.offset() >= reached && (last == b';' || next == b'}' && depth == 0 || starts_another()) {
                return;
            }
        }
    }

    #[inline]
    fn statement(&mut self, scope: ScopeId) -> Parsed {
        let start = self.cursor.offset();
        if self.cursor.peek() == b'.' {
            return self.body_directive();
        }
        let guard = if self.cursor.eat(b'@') { Some(self.guard()?) } else { None };
        let at = self.cursor.offset();
        let Some(name) = lex::starts_name(self.cursor.peek()).then(|| self.cursor.mnemonic()).flatten() else {
            return self.cursor.expected("an instruction");
        };
        if let (None, b':', Cow::Borrowed(name)) = (guard, self.cursor.peek(), &name)
            && !name.contains(['.', ':'])
        {
            return self.label(name, start, scope);
        }
        let form = self.forms.get(&name).or_else(|cause| fault(at, cause))?;
        let (operands, results) = match form.op {
            Op::Bra { .. } => (self.branch(scope)?, 0),
            Op::Brx => (self.indexed_branch()?, 0),
            Op::Call => self.call()?,
            _ => {
                self.read_operands()?;
                if self.cursor.peek() != b';' {
                    return self.cursor.expected("`,` or `;`");
                }
                self.bind(&form, at)?
            }
        };
        self.cursor.expect(b';')?;
        let (operands, span) = (operands.into_boxed_slice(), self.cursor.span_from(start));
        self.body.instructions.push(Instruction { form, guard, operands, result_count: results as u32, scope, span });
        Ok(())
    }

    fn guard(&mut self) -> Parsed<Guard> {
        let (negated, at) = (self.cursor.eat(b'!'), self.cursor.offset());
        let predicate = self.scalar_register()?;
        if self.body[predicate].ty != Type::Pred {
            return fault(at, format!("a guard is a predicate, and `{}` is not", self.body[predicate].name));
        }
        Ok(Guard { predicate, negated })
    }

    fn body_directive(&mut self) -> Parsed {
        let start = self.cursor.offset();
        match self.cursor.peek_directive() {
            "loc" => self.source_location(),
            "reg" | "local" | "shared" | "param" | "global" | "const" | "align" => {
                self.variables(start, Linkage::Internal)
            }
            "extern" => {
                self.cursor.eat_directive("extern");
                self.variables(start, Linkage::Extern)
            }
            "pragma" => {
                let (texts, position) = (self.pragma()?, self.position());
                self.body.pragmas.extend(texts.into_iter().map(|text| Pragma { text, position }));
                Ok(())
            }
            "file" => self.file(),
            _ => self.cursor.expected("an instruction or a declaration"),
        }
    }

    /// `.loc file line column[, function_name label[+n], inlined_at file line column]`, which is not kept.
    fn source_location(&mut self) -> Parsed {
        let cursor = &mut self.cursor;
        cursor.eat_directive("loc");
        (0..3).try_for_each(|_| cursor.count::<u32>().map(drop))?;
        while cursor.eat(b',') {
            match (cursor.offset(), cursor.name()?) {
                (_, "inlined_at") => (0..3).try_for_each(|_| cursor.count::<u32>().map(drop))?,
                (_, "function_name") if cursor.take(lex::mnemonic).is_some() => {
                    if cursor.eat(b'+') {
                        cursor.count::<u64>()?;
                    }
                }
                (at, _) => return fault(at, "expected `function_name` or `inlined_at`, and its value"),
            }
        }
        Ok(())
    }
}
