//! The header, and the statements outside functions.

use super::names::Meaning;
use super::{Parsed, Parser, fault, lex, past_limit};
use crate::{FuncId, Linkage, Symbol, Target, Version, limits};

/// The directives that start a statement at module level.
const STARTS: [&str; 15] = [
    "visible", "extern", "weak", "common", "entry", "func", "global", "shared", "const", "tex", "file", "section",
    "pragma", "alias", "target",
];

impl Parser<'_> {
    pub(super) fn whole_module(&mut self) -> Parsed {
        if self.cursor.text().len() > limits::MODULE_BYTES {
            return past_limit(0, "the module is too large", format_args!("{} bytes", limits::MODULE_BYTES));
        }
        self.header()?;
        let outcome = self.statements();
        let checked = self.check_aliases();
        self.resolve_aliases();
        outcome.and(checked)
    }

    fn statements(&mut self) -> Parsed {
        while !self.cursor.at_end() {
            let start = self.cursor.offset();
            if let Err(fault) = self.module_statement() {
                self.report(fault)?;
                self.skip_module_statement(start);
            }
        }
        Ok(())
    }

    fn header(&mut self) -> Parsed {
        let start = self.cursor.offset();
        if !self.cursor.eat_directive("version") {
            return self.cursor.expected("`.version`, with which PTX starts");
        }
        let at = self.cursor.offset();
        self.cursor.take(lex::number);
        let version = self.cursor.text().get(at..self.cursor.token_end()).and_then(|text| text.split_once('.'));
        let Some((Ok(major), Ok(minor))) = version.map(|(major, minor)| (major.parse(), minor.parse())) else {
            return fault(at, "expected a version such as `8.0`");
        };
        self.module.version = Version { major, minor };
        if !self.cursor.eat_directive("target") {
            return self.cursor.expected("`.target`");
        }
        self.target()?;
        if self.cursor.eat_directive("address_size") {
            let at = self.cursor.offset();
            match self.cursor.count()? {
                size @ (32 | 64) => self.module.address_size = size,
                _ => self.complain(at, "the address size is 32 or 64")?,
            }
        }
        self.module.header = self.cursor.span_from(start);
        Ok(())
    }

    /// A later `.target` may raise the first.
    fn target(&mut self) -> Parsed {
        const OPTIONS: [&str; 4] = ["texmode_unified", "texmode_independent", "debug", "map_f64_to_f32"];
        let start = self.cursor.offset();
        for (at, name) in self.cursor.list(|cursor| Ok((cursor.offset(), cursor.name()?)))? {
            let target = &mut self.module.target;
            match Target::sm_of(name) {
                Some(sm) => (target.name, target.sm) = (name.to_owned(), sm),
                None if OPTIONS.contains(&name) => target.options.push(name.to_owned()),
                None => return fault(at, format!("unknown target `{name}`; one looks like `sm_89`")),
            }
        }
        if self.module.target.name.is_empty() { fault(start, "`.target` needs one such as `sm_89`") } else { Ok(()) }
    }

    fn module_statement(&mut self) -> Parsed {
        let start = self.cursor.offset();
        let linkage = self.cursor.directive(|word| match word {
            "visible" => Some(Linkage::Visible),
            "extern" => Some(Linkage::Extern),
            "weak" => Some(Linkage::Weak),
            "common" => Some(Linkage::Common),
            _ => None,
        });
        match (self.cursor.peek_directive(), linkage) {
            ("entry" | "func", _) => self.function(start, linkage.unwrap_or_default()),
            ("global" | "shared" | "const" | "tex" | "align", _) => self.variables(start, linkage.unwrap_or_default()),
            (space @ ("reg" | "local" | "param"), _) => fault(start, format!("`.{space}` belongs inside a function")),
            ("file", None) => self.file(),
            ("section", None) => self.section(),
            ("pragma", None) => self.pragma().map(drop),
            ("alias", None) => self.alias(),
            ("target", None) => {
                self.cursor.skip_token();
                self.target()
            }
            _ => self.cursor.expected("a function, a variable or another directive"),
        }
    }

    /// Moves past a faulty statement: to its `;`, the end of its braces, or a later line that starts a statement.
    fn skip_module_statement(&mut self, start: usize) {
        let reached = self.cursor.offset().max(start + 1);
        self.cursor.seek(start);
        let mut depth = 0usize;
        while !self.cursor.at_end() {
            let next = self.cursor.peek();
            self.cursor.skip_token();
            match next {
                b'{' => depth += 1,
                b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            let ended = next == b';'
                || next == b'}' && self.cursor.peek() != b';'
                || self.cursor.on_new_line() && STARTS.contains(&self.cursor.peek_directive());
            if depth == 0 && ended && self.cursor.offset() >= reached {
                return;
            }
        }
    }

    /// `.file 1 "name"[, time, size]`. Line tables point at the PTX itself, so the source's are not kept.
    pub(super) fn file(&mut self) -> Parsed {
        self.cursor.eat_directive("file");
        self.cursor.count::<u32>()?;
        self.cursor.string()?;
        // LLVM may write a folder and then a name.
        self.cursor.take(lex::string);
        while self.cursor.eat(b',') {
            self.cursor.count::<u64>()?;
        }
        Ok(())
    }

    /// DWARF for NVIDIA's debugger, which means nothing on another GPU.
    fn section(&mut self) -> Parsed {
        let start = self.cursor.offset();
        self.cursor.eat_directive("section");
        if self.cursor.mnemonic().is_none() {
            return self.cursor.expected("a section's name");
        }
        self.cursor.expect(b'{')?;
        while !self.cursor.eat(b'}') {
            let Some(next) = memchr::memchr2(b'}', b'/', self.cursor.rest()) else {
                return fault(start, "this section is never closed");
            };
            self.cursor.advance(next);
            if self.cursor.peek() == b'/' {
                self.cursor.skip_token();
            }
        }
        Ok(())
    }

    pub(super) fn pragma(&mut self) -> Parsed<Vec<Box<str>>> {
        self.cursor.eat_directive("pragma");
        let texts = self.cursor.list(|cursor| cursor.string().map(Box::from))?;
        self.cursor.expect(b';').map(|()| texts)
    }

    pub(super) fn function_name(&mut self) -> Parsed<FuncId> {
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        match self.names.meaning(name) {
            Some(Meaning::Symbol(Symbol::Function(id))) if !self.module[id].is_kernel => Ok(id),
            Some(_) => fault(at, format!("`{name}` is not a `.func`")),
            None => self.names.unknown(name, at),
        }
    }
}
