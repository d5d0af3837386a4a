//! A place for the platforms' own data in a generic structure, with one value of each type.

use std::any::Any;

#[derive(Debug, Default)]
pub struct Extensions(Vec<Box<dyn Any>>);

impl Extensions {
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find_map(|it| it.downcast_ref())
    }

    pub fn take<T: Any>(&mut self) -> Option<T> {
        let index = self.0.iter().position(|it| it.is::<T>())?;
        self.0.swap_remove(index).downcast().ok().map(|it| *it)
    }

    pub fn insert<T: Any>(&mut self, value: T) {
        self.take::<T>();
        self.0.push(Box::new(value));
    }
}
