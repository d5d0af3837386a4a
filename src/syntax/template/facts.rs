//! The values that templates see, some of which could not be read.
//!
//! Touching an unread fact spoils the whole evaluation, whatever filter or default stands around
//! it. That is why no condition can pass on missing knowledge.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, Serde};
use minijinja::{ErrorKind, Value};

use super::{EvalError, environment};

#[derive(Clone, Debug)]
pub enum Fact {
    /// The user's own data, in which a key may be absent.
    Data(serde_json::Value),
    Unreadable,
    List(Vec<Fact>),
    /// Has fixed fields; asking for another is an error.
    Record(Arc<IndexMap<String, Fact>>),
    /// Has keys that the user chose, and may be asked whether it holds one.
    Named(Arc<IndexMap<String, Fact>>),
}

#[derive(Clone, Debug, Default)]
pub struct Facts(IndexMap<String, Fact>);

impl Fact {
    pub fn data(value: impl serde::Serialize) -> Self {
        serde_json::to_value(value).map_or(Self::Unreadable, Self::Data)
    }

    /// Something that we observed, in which `null` means "not read".
    pub fn observed(value: impl serde::Serialize) -> Self {
        fn convert(value: serde_json::Value) -> Fact {
            match value {
                serde_json::Value::Null => Fact::Unreadable,
                serde_json::Value::Array(items) => {
                    Fact::List(items.into_iter().map(convert).collect())
                }
                serde_json::Value::Object(fields) => {
                    Fact::record(fields.into_iter().map(|(key, value)| (key, convert(value))))
                }
                scalar => Fact::Data(scalar),
            }
        }
        serde_json::to_value(value).map_or(Self::Unreadable, convert)
    }

    pub fn record<K: ToString>(fields: impl IntoIterator<Item = (K, Fact)>) -> Self {
        Self::Record(keyed(fields))
    }

    pub fn named<K: ToString>(entries: impl IntoIterator<Item = (K, Fact)>) -> Self {
        Self::Named(keyed(entries))
    }

    /// This record with one field set.
    pub fn with(mut self, key: &str, value: Fact) -> Self {
        if let Self::Record(fields) = &mut self {
            Arc::make_mut(fields).insert(key.to_owned(), value);
        }
        self
    }

    fn value(&self, path: String, spoiled: &SharedError) -> Value {
        let view = |fields: &Arc<IndexMap<String, Fact>>, fixed| {
            let (fields, path, spoiled) = (fields.clone(), path.clone(), spoiled.clone());
            Value::from_object(View {
                fields,
                fixed,
                path,
                spoiled,
            })
        };
        match self {
            Self::Data(data) => Value::from(Serde(data)),
            Self::Record(fields) => view(fields, true),
            Self::Named(entries) => view(entries, false),
            Self::List(items) => {
                let item =
                    |(index, item): (_, &Self)| item.value(format!("{path}[{index}]"), spoiled);
                Value::from(items.iter().enumerate().map(item).collect::<Vec<_>>())
            }
            Self::Unreadable => {
                spoiled.error.get_or_init(|| EvalError::Unreadable(path));
                Value::UNDEFINED
            }
        }
    }
}

fn keyed<K: ToString>(entries: impl IntoIterator<Item = (K, Fact)>) -> Arc<IndexMap<String, Fact>> {
    Arc::new(
        entries
            .into_iter()
            .map(|(key, fact)| (key.to_string(), fact))
            .collect(),
    )
}

impl Facts {
    pub fn with(mut self, name: &str, fact: Fact) -> Self {
        self.0.insert(name.to_owned(), fact);
        self
    }

    pub(super) fn watch<T>(
        &self,
        evaluate: impl FnOnce(Value) -> Result<T, minijinja::Error>,
    ) -> Result<T, EvalError> {
        let spoiled = SharedError::default();
        let result = evaluate(Fact::Named(Arc::new(self.0.clone())).value(String::new(), &spoiled));
        if let Some(error) = spoiled.error.get() {
            return Err(error.clone());
        }
        result.map_err(|error| match spoiled.absent.get() {
            Some(path) if error.kind() == ErrorKind::UndefinedError => {
                EvalError::Invalid(format!("there is no `{path}`"))
            }
            _ => EvalError::Invalid(environment::describe(&error)),
        })
    }
}

pub(super) fn is_fact(value: &Value) -> bool {
    value.downcast_object_ref::<View>().is_some()
}

type SharedError = Arc<FirstError>;

#[derive(Debug, Default)]
struct FirstError {
    error: OnceLock<EvalError>,
    /// A key that was asked for in vain, to put a name to minijinja's bare "undefined value".
    absent: OnceLock<String>,
}

#[derive(Debug)]
struct View {
    fields: Arc<IndexMap<String, Fact>>,
    fixed: bool,
    path: String,
    spoiled: SharedError,
}

impl Object for View {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        let path = if self.path.is_empty() {
            key.to_owned()
        } else {
            format!("{}.{key}", self.path)
        };
        let Some(fact) = self.fields.get(key) else {
            if self.fixed {
                self.spoiled
                    .error
                    .get_or_init(|| EvalError::Invalid(format!("there is no `{path}`")));
            } else if !self.path.is_empty() {
                self.spoiled.absent.get_or_init(|| path);
            }
            return None;
        };
        Some(fact.value(path, &self.spoiled))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(
            self.fields
                .keys()
                .map(|key| Value::from(key.as_str()))
                .collect(),
        )
    }
}
