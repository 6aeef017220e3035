//! Copying and comparing subtrees.

use crate::{Detail, Kind, Namespace, Node, Step};
use creole_heap::HashMap;
use std::cell::RefCell;

impl Node {
    /// A copy without children or attributes.
    fn bare_copy(&self) -> Self {
        let detail = self.detail.as_deref().map(|detail| match detail {
            Detail::Document(document) => {
                Detail::Document(RefCell::new(crate::Document { ids: Default::default(), ..document.borrow().clone() }))
            }
            Detail::Declaration(declaration) => Detail::Declaration(declaration.unindexed()),
        });
        let copy = Self::detailed(self.kind, self.name.clone(), self.data().clone(), detail);
        copy.line.set(self.line.get());
        copy.is_id.set(self.is_id.get());
        copy.is_bare.set(self.is_bare.get());
        copy.namespace.set(self.namespace.get());
        copy.declared.replace(self.declared.borrow().clone());
        copy
    }

    fn copy_attributes_to(&self, copy: &Self) {
        for attribute in self.attributes() {
            let own = attribute.bare_copy();
            attribute.subtree().skip(1).for_each(|part| own.append(&part.bare_copy()));
            copy.append(&own);
        }
    }

    /// A copy for a document. Its root declares the namespaces that the original inherits and uses.
    pub fn copy(&self, is_deep: bool, document: Option<&Self>) -> Self {
        let root = self.bare_copy();
        (self.kind != Kind::Document).then(|| root.move_to(document));
        self.copy_attributes_to(&root);
        let mut open = vec![root.clone()];
        for step in self.walk().skip(1).take_while(|_| is_deep || self.kind == Kind::Attribute) {
            match (step, open.last()) {
                (Step::Enter(node), Some(parent)) => {
                    let copy = node.bare_copy();
                    if parent.kind == Kind::Doctype {
                        parent.add_declaration(&copy)
                    } else {
                        parent.append(&copy)
                    }
                    node.copy_attributes_to(&copy);
                    open.push(copy);
                }
                _ => drop(open.pop()),
            }
        }
        root.is_element().then(|| root.declare_inherited());
        root
    }

    /// Declares the namespaces that a subtree uses and does not declare.
    fn declare_inherited(&self) {
        let (mut in_scope, mut missing) = (HashMap::<String, usize>::default(), Vec::<Namespace>::new());
        for step in self.walk() {
            let (Step::Enter(node) | Step::Leave(node)) = &step;
            for namespace in node.declared.borrow().iter() {
                let count = in_scope.entry(namespace.prefix.clone()).or_default();
                *count = if matches!(step, Step::Enter(_)) { *count + 1 } else { *count - 1 };
            }
            let named = std::iter::once(node.clone()).chain(node.attributes());
            for used in named.take_while(|_| matches!(step, Step::Enter(_))).filter_map(|it| it.namespace.get()) {
                if in_scope.get(&used.prefix).is_none_or(|&count| count == 0) && used.prefix != "xml" {
                    in_scope.insert(used.prefix.clone(), 1);
                    missing.push(used);
                }
            }
        }
        self.declared.borrow_mut().extend(missing);
    }

    fn is_like(&self, other: &Self) -> bool {
        let identifiers =
            |node: &Self| node.declaration().map(|it| (it.public.clone(), it.system.clone(), it.notation.clone()));
        let (own, others) = (self.declared.borrow(), other.declared.borrow());
        (self.kind, &self.name, identifiers(self)) == (other.kind, &other.name, identifiers(other))
            && match self.kind {
                Kind::Attribute => self.uri() == other.uri() && self.text() == other.text(),
                _ => self.namespace.get() == other.namespace.get() && *self.data() == *other.data(),
            }
            && own.len() == others.len()
            && own.iter().all(|namespace| others.contains(namespace))
            && self.attributes().count() == other.attributes().count()
            && self.attributes().all(|own| other.attributes().any(|it| own.is_like(&it)))
    }

    pub fn is_equal(&self, other: &Self) -> bool {
        let shape = |node: &Self| (node.first_made().is_some() && node.kind != Kind::Doctype, node.next().is_some());
        let is_leaf = matches!(self.kind, Kind::Attribute | Kind::Entity);
        let mut descendants = self.subtree().zip(other.subtree()).skip(1);
        self.is_like(other)
            && (is_leaf
                || (shape(self).0 == shape(other).0
                    && descendants.all(|(own, other)| own.is_like(&other) && shape(&own) == shape(&other))))
    }
}
