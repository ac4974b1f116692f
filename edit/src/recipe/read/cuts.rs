//! Reads the tables that name a region or a native function.

use super::Reader;
use super::values::{Sought, all};
use crate::recipe::syntax::{self, EdgeTable, NumberOrText, Text, Written};
use crate::recipe::{Cut, Duty, Edge, Form, Function, Phases, Placed, Role};
use splice_native::is_identifier;
use splice_support::{Error, Result, nearest};

impl Reader<'_> {
    fn phases(&self, written: &Option<Written<NumberOrText>>) -> Result<Option<Placed<Phases>>> {
        let read = |phases: &NumberOrText| {
            let phases = match phases {
                NumberOrText::Number(phase) => Phases::Range(*phase..=*phase),
                NumberOrText::Text(text) => text.parse()?,
            };
            Ok(match phases {
                Phases::Range(range) => Phases::Range(self.shifted(*range.start())..=self.shifted(*range.end())),
                Phases::All => Phases::All,
            })
        };
        written.as_ref().map(|phases| self.check(phases, read)).transpose()
    }

    /// `limit` is the word for the kernel's own edge on this side.
    fn edge(&self, written: &Option<Written<toml::Value>>, limit: &str) -> Result<Option<Placed<Edge>>> {
        let malformed = || {
            Error::new("this is not an edge of a region").help(format!(
                "write \"{limit}\", {{ phase = N }}, {{ label = \"NAME\" }} or {{ pattern = \"REGEX\", nth = N }}"
            ))
        };
        let read = |value: &toml::Value| {
            match value.as_str() {
                Some(word) if word == limit => return Ok(Edge::Limit),
                Some(word) if nearest(word, [limit]).is_some() => return Err(malformed().suggest(word, [limit])),
                _ => {}
            }
            let table = value.as_table().ok_or_else(malformed)?;
            if let Some(key) = table.keys().find(|key| !EdgeTable::KEYS.contains(&key.as_str())) {
                return Err(Error::new(format!("unknown key `{key}`")).suggest(key, EdgeTable::KEYS));
            }
            let EdgeTable { phase, label, pattern, nth } = value.clone().try_into().map_err(|_| malformed())?;
            match (phase, label, pattern, nth) {
                (Some(phase), None, None, None) => Ok(Edge::Phase(self.shifted(phase))),
                (None, Some(label), None, None) => Ok(Edge::Label(label)),
                (None, None, Some(pattern), nth) => Edge::pattern(&pattern, nth),
                _ => Err(malformed()),
            }
        };
        written.as_ref().map(|edge| self.check(edge, read)).transpose()
    }

    fn roles(
        &self,
        written: &Option<Vec<Text>>,
        key: &str,
        fits: fn(&Role) -> bool,
    ) -> Result<Option<Vec<Placed<Role>>>> {
        let read = |text: &String| match Role::parse(text)? {
            role if !fits(&role) => Err(Error::new(format!("`{role}` cannot stand in this `{key}`"))
                .help("docs/recipes.md lists what each kind of function takes and gives")),
            Role::Tiles { matrix, phase, part } => {
                Ok(Role::Tiles { matrix, phase: phase.map(|phase| self.shifted(phase)), part })
            }
            role => Ok(role),
        };
        written.as_ref().map(|roles| all(roles, |role| self.check(role, read))).transpose()
    }

    /// A function with the default roles.
    fn function(&self, source: &Text, name: &Text) -> Result<Function> {
        let name = self.check(name, |name| function_name(name))?;
        Ok(Function { source: self.path(source, Sought::File)?, name, takes: None, gives: None })
    }

    /// A function that runs outside the kernel's own code, and so cannot take its values.
    pub(super) fn outer_function(&self, source: &Text, name: &Text, takes: &Option<Vec<Text>>) -> Result<Function> {
        let takes = self.roles(takes, "takes", Role::is_ambient)?;
        Ok(Function { takes, ..self.function(source, name)? })
    }

    pub(super) fn form(&self, call: &syntax::Call) -> Result<Form> {
        Ok(Form { instruction: self.placed(&call.instruction), function: self.function(&call.source, &call.function)? })
    }

    pub(super) fn replace(&self, written: &Written<syntax::Replace>) -> Result<Cut> {
        let replace = written.0.get_ref();
        let mut function = self.function(&replace.source, &replace.function)?;
        function.takes = self.roles(&replace.takes, "takes", Role::can_be_taken)?;
        function.gives = self.roles(&replace.gives, "gives", Role::can_be_given)?;
        let mut cut = Cut {
            phases: self.phases(&replace.phases)?,
            from: self.edge(&replace.from, "start")?,
            to: self.edge(&replace.to, "end")?,
            each: replace.each,
            keeps_loads: false,
            owns: replace.owns.clone(),
            function: Some(function),
            place: self.place(written),
        };
        let fault = |message: &str| Error::new(message).at(self.place(written));
        if cut.each && (cut.phases.is_none() || cut.from.is_some() || cut.to.is_some() || !cut.owns.is_empty()) {
            return Err(
                fault("`each` replaces only the `mma` of phases").help("give `phases`, and no `from`, `to` or `owns`")
            );
        }
        if replace.body {
            if cut.phases.is_some() || cut.from.is_some() || cut.to.is_some() {
                return Err(
                    fault("`body` is the whole kernel").help("remove `phases`, `from` and `to`, or remove `body`")
                );
            }
            cut.from = Some(Placed { value: Edge::Limit, place: cut.place.clone() });
            cut.to = cut.from.clone();
            cut.owns = Duty::ALL.into();
        }
        bounded(cut)
    }

    pub(super) fn drop(&self, written: &Written<syntax::Drop>) -> Result<Cut> {
        let drop = written.0.get_ref();
        bounded(Cut {
            phases: self.phases(&drop.phases)?,
            from: self.edge(&drop.from, "start")?,
            to: self.edge(&drop.to, "end")?,
            each: false,
            keeps_loads: false,
            owns: vec![Duty::Stores],
            function: None,
            place: self.place(written),
        })
    }
}

/// Passes a cut that has both of its edges.
fn bounded(cut: Cut) -> Result<Cut> {
    if cut.phases.is_none() && (cut.from.is_none() || cut.to.is_none()) {
        return Err(Error::new("this cut names no region")
            .at(cut.place)
            .help("give `phases`, or both `from` and `to`"));
    }
    Ok(cut)
}

/// The name is pasted into the glue, so it may hold nothing but a name and plain template arguments.
fn function_name(name: &str) -> Result<String> {
    let (path, arguments) =
        name.split_once('<').map_or((name, Some("")), |(path, rest)| (path, rest.strip_suffix('>')));
    let plain = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_:, -".contains(letter));
    if path.split("::").all(is_identifier) && arguments.is_some_and(plain) {
        return Ok(name.to_owned());
    }
    Err(Error::new(format!("`{}` is not the name of a function", name.escape_debug()))
        .help("write a name such as `stem`, `swin::stem` or `chunk<3>`"))
}
