//! The head of a function: its name, parameters and tuning directives.

use super::declaration::Specifiers;
use super::names::Meaning;
use super::{Parsed, Parser, fault};
use crate::{Body, FuncId, Function, Linkage, Parameter, Prototype, RegId, Register, ScopeId, Space, Span, Storage};
use crate::{Symbol, Tuning, Type, VarId};

/// A parameter or result, before it has an id.
pub struct Formal<'a> {
    name: &'a str,
    specifiers: Specifiers,
    pub storage: Storage,
    span: Span,
}

impl Prototype {
    pub(super) fn of(results: &[Formal<'_>], parameters: &[Formal<'_>]) -> Self {
        let storage = |formals: &[Formal<'_>]| formals.iter().map(|formal| formal.storage).collect();
        Self { results: storage(results), parameters: storage(parameters) }
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let same = |a: &[Storage], b: &[Storage]| a.iter().map(Storage::size).eq(b.iter().map(Storage::size));
        same(&self.results, &other.results) && same(&self.parameters, &other.parameters)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self, start: usize, linkage: Linkage) -> Parsed {
        let is_kernel = self.cursor.directive(Some) == Some("entry");
        if self.cursor.eat_directive("attribute") {
            self.attributes()?;
        }
        let results = if is_kernel { Vec::new() } else { self.formals()? };
        let (at, name) = (self.cursor.offset(), self.cursor.name()?);
        let list_start = if self.cursor.peek() == b'(' { self.cursor.offset() } else { self.cursor.token_end() };
        let parameters = self.formals()?;
        let parameter_list = self.cursor.span_from(list_start);
        let is_plain = |it: &&Formal<'_>| it.specifiers.space.is_some() && it.storage.count > 0;
        if let Some(odd) = parameters.iter().find(|it| is_kernel && !is_plain(it)) {
            return fault(odd.span.start(), "a kernel's parameter is a `.param` with a size");
        }
        let tuning = self.tuning()?;
        let defines = self.cursor.peek() == b'{';
        if !defines && !self.cursor.eat(b';') && self.cursor.peek() != b'.' && !self.cursor.at_end() {
            return self.cursor.expected("`{` or `;`");
        }
        let function = Function {
            name: name.to_owned(),
            is_kernel,
            linkage,
            results: Vec::new(),
            parameters: Vec::new(),
            tuning,
            body: None,
            alias_of: None,
            span: self.cursor.span_from(start),
            parameter_list,
            first_declared: start,
        };
        let earlier = self.earlier_declaration(&function, [&results, &parameters], at, defines)?;
        if earlier.is_some() && !defines {
            return Ok(());
        }
        self.check_variable_count(results.len() + parameters.len(), at)?;
        self.function = earlier.unwrap_or(FuncId::new(self.module.functions.len()));
        if earlier.is_none() {
            self.names.declare(name, at, Meaning::Symbol(Symbol::Function(self.function)))?;
            self.module.functions.push(function.clone());
        }
        self.set_head(function, &results, &parameters);
        if defines { self.definition(start, results.iter().chain(&parameters)) } else { Ok(()) }
    }

    /// Gives the current function this head, in place of any earlier declaration's, and an empty body to read into.
    fn set_head(&mut self, mut function: Function, results: &[Formal<'_>], parameters: &[Formal<'_>]) {
        let declared = &self.module[self.function];
        function.first_declared = declared.first_declared;
        let mut reused = [&declared.results[..], &declared.parameters].concat().into_iter();

        self.body = Body::default();
        self.body.registers.push(Register { name: "CC.CF".into(), ty: Type::Pred, scope: ScopeId::BODY });
        function.results = results.iter().map(|formal| self.parameter(formal, reused.next())).collect();
        function.parameters = parameters.iter().map(|formal| self.parameter(formal, reused.next())).collect();
        self.body.returned = function.results.iter().filter_map(|result| result.register()).collect();
        self.module.functions[self.function.index()] = function;
    }

    /// Reads the body, in which `formals`, the results and then the parameters, have their names.
    fn definition<'f>(&mut self, start: usize, formals: impl Iterator<Item = &'f Formal<'a>>) -> Parsed
    where
        'a: 'f,
    {
        self.names.open(ScopeId::BODY);
        let Function { results, parameters, .. } = &self.module[self.function];
        for (formal, parameter) in formals.zip([&results[..], parameters].concat()) {
            let meaning = match parameter {
                Parameter::Memory(id) => Meaning::Symbol(Symbol::Variable(id)),
                Parameter::Register(id, _) => Meaning::Parameter(id),
            };
            if formal.name != "_" {
                self.names.declare(formal.name, formal.span.start(), meaning).or_else(|it| self.report(it))?;
            }
        }
        let body = self.function_body()?;
        let function = &mut self.module.functions[self.function.index()];
        (function.body, function.span) = (Some(body), self.cursor.span_from(start));
        Ok(())
    }

    fn earlier_declaration(
        &self,
        new: &Function,
        [results, parameters]: [&[Formal<'_>]; 2],
        at: usize,
        defines: bool,
    ) -> Parsed<Option<FuncId>> {
        let Some(Meaning::Symbol(Symbol::Function(id))) = self.names.meaning(&new.name) else { return Ok(None) };
        let old = &self.module[id];
        let were_registers = old.results.iter().chain(&old.parameters).map(|it| it.register().is_some());
        let cause = if defines && (old.body.is_some() || old.alias_of.is_some()) {
            "is defined twice"
        } else if old.is_kernel != new.is_kernel
            || !self.module.prototype(id).agrees_with(&Prototype::of(results, parameters))
            || !were_registers.eq(results.iter().chain(parameters).map(|it| it.specifiers.space.is_none()))
        {
            "is declared again with other parameters or results"
        } else {
            return Ok(Some(id));
        };
        fault(at, format!("`{}` {cause}; it is also on line {}", new.name, self.module.line(old.span)))
    }

    /// A definition's parameter takes the id that the declaration's had.
    fn parameter(&mut self, formal: &Formal<'_>, declared: Option<Parameter>) -> Parameter {
        let Formal { name, specifiers, storage, span } = *formal;
        if specifiers.space.is_none() {
            self.body.registers.push(Register { name: name.into(), ty: storage.ty, scope: ScopeId::BODY });
            return Parameter::Register(RegId::new(self.body.registers.len() - 1), storage.ty);
        }
        let mut variable = specifiers.variable(name, storage, span);
        variable.owner = Some((self.function, ScopeId::BODY));
        if let Some(Parameter::Memory(id)) = declared {
            self.module.variables[id.index()] = variable;
            return Parameter::Memory(id);
        }
        self.module.variables.push(variable);
        Parameter::Memory(VarId::new(self.module.variables.len() - 1))
    }

    /// A list in parentheses, if one comes next.
    pub(super) fn formals(&mut self) -> Parsed<Vec<Formal<'a>>> {
        let mut formals = Vec::new();
        if !self.cursor.eat(b'(') || self.cursor.eat(b')') {
            return Ok(formals);
        }
        loop {
            let start = self.cursor.offset();
            if self.cursor.peek() != b'.' {
                return self.cursor.expected("a parameter");
            }
            let (specifiers, name) = (self.specifiers()?, self.cursor.name()?);
            let storage = specifiers.storage(&self.dimensions()?, start)?;
            if !specifiers.space.map_or(!storage.is_array, |space| space == Space::Param) {
                return fault(start, "a parameter is a `.param` or a scalar `.reg`");
            }
            formals.push(Formal { name, specifiers, storage, span: self.cursor.span_from(start) });
            if !self.cursor.eat(b',') {
                return self.cursor.expect(b')').map(|()| formals);
            }
        }
    }

    pub(super) fn tuning(&mut self) -> Parsed<Tuning> {
        let start = self.cursor.offset();
        let mut tuning = Tuning::default();
        loop {
            let before = self.cursor.clone();
            match self.cursor.directive(Some) {
                Some("pragma") => drop(self.pragma()?),
                Some("maxntid") => tuning.max_threads = Some(self.extents()?),
                Some("reqntid") => tuning.required_threads = Some(self.extents()?),
                Some("reqnctapercluster") => tuning.cluster = Some(self.extents()?),
                Some("minnctapersm" | "maxnctapersm") => tuning.min_blocks = Some(self.cursor.count()?),
                Some("maxnreg") => tuning.max_registers = Some(self.cursor.count()?),
                Some("explicitcluster" | "blocksareclusters") => tuning.explicit_cluster = true,
                Some("noreturn") => tuning.no_return = true,
                // These only tune NVIDIA's code generator.
                Some("maxclusterrank" | "abi_preserve" | "abi_preserve_control") => drop(self.cursor.count::<u32>()?),
                _ => {
                    self.cursor = before;
                    return Ok(Tuning { span: self.cursor.span_from(start), ..tuning });
                }
            }
        }
    }

    fn extents(&mut self) -> Parsed<[u32; 3]> {
        let at = self.cursor.offset();
        let given: Vec<u32> = self.cursor.list(|cursor| cursor.count())?;
        if given.len() > 3 || given.contains(&0) {
            return fault(at, "expected one to three sizes above zero");
        }
        Ok(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(1)))
    }
}

impl Parameter {
    fn register(self) -> Option<RegId> {
        match self {
            Self::Register(id, _) => Some(id),
            Self::Memory(_) => None,
        }
    }
}
