//! Short encodings of the parts of a body, which stays in memory as bytes until its first call.

/// Strings of bytes, copied whole and not byte by byte.
pub mod bytes {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(bytes)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<u8>, D::Error> {
        <&[u8]>::deserialize(input).map(Vec::from)
    }
}

/// Instructions. Small numbers take fewer bytes, so an operand's two flags move to its lowest bits.
pub mod words {
    use crate::Word;
    use serde::{Deserialize, Deserializer, Serializer};

    const TAKE: u32 = Word::TAKE << 1;
    const BELOW_TAKE: u32 = TAKE - 1;
    const ABOVE_TAKE: u32 = !(TAKE | BELOW_TAKE);

    fn lower_flags(word: u32) -> u32 {
        let word = word.rotate_left(1);
        word & ABOVE_TAKE | (word & BELOW_TAKE) << 1 | u32::from(word & TAKE != 0)
    }

    fn raise_flags(word: u32) -> u32 {
        (word & ABOVE_TAKE | word >> 1 & BELOW_TAKE | ((word & 1) * TAKE)).rotate_right(1)
    }

    pub fn serialize<S: Serializer>(words: &[u32], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(words.iter().copied().map(lower_flags))
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<u32>, D::Error> {
        Ok(Vec::deserialize(input)?.into_iter().map(raise_flags).collect())
    }
}

/// The plans of sites. A space or a plan is written once, and the sites that repeat a plan share it when decoded.
pub mod sites {
    use crate::stored::{Label, labels};
    use crate::{Constraint, Link, SitePlan};
    use foldhash::HashMap;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    enum Plan<'a> {
        /// Each candidate's space by its number, and its name unless that is the previous one's.
        Global(#[serde(borrow)] Vec<(usize, Option<&'a str>)>),
        Member(&'a str),
        Check(Box<Constraint>, Option<u32>),
        /// The plan of an earlier site.
        Same(usize),
    }

    #[derive(Default, Serialize, Deserialize)]
    struct Table<'a> {
        #[serde(deserialize_with = "labels")]
        spaces: Vec<Label>,
        #[serde(borrow)]
        plans: Vec<Plan<'a>>,
    }

    impl<'a> Table<'a> {
        fn candidates(&mut self, links: &'a [Link]) -> Plan<'a> {
            let mut last = "";
            let candidate = |link: &'a Link| {
                let known = self.spaces.iter().position(|&space| space == link.space);
                let space = known.unwrap_or(self.spaces.len());
                self.spaces.extend(known.is_none().then_some(link.space));
                (space, (std::mem::replace(&mut last, &link.name) != link.name).then_some(last))
            };
            Plan::Global(links.iter().map(candidate).collect())
        }

        fn into_sites(self) -> Option<Vec<SitePlan>> {
            let mut sites: Vec<SitePlan> = Vec::with_capacity(self.plans.len());
            for plan in self.plans {
                sites.push(match plan {
                    Plan::Global(links) => {
                        links.iter().all(|link| link.0 < self.spaces.len()).then_some(())?;
                        let mut last = "";
                        let link = |&(space, name): &(usize, Option<&'a str>)| {
                            last = name.unwrap_or(last);
                            Link::new(self.spaces[space], last)
                        };
                        SitePlan::Global(links.iter().map(link).collect())
                    }
                    Plan::Member(name) => SitePlan::Member(name.into()),
                    Plan::Check(constraint, parameter) => SitePlan::Check(constraint, parameter),
                    Plan::Same(earlier) => sites.get(earlier)?.clone(),
                });
            }
            Some(sites)
        }
    }

    pub fn serialize<S: Serializer>(sites: &[SitePlan], out: S) -> Result<S::Ok, S::Error> {
        let (mut table, mut globals, mut members) = (Table::default(), HashMap::default(), HashMap::default());
        for (index, site) in sites.iter().enumerate() {
            let first = match site {
                SitePlan::Global(links) => *globals.entry(links).or_insert(index),
                SitePlan::Member(name) => *members.entry(name).or_insert(index),
                SitePlan::Check(..) => index,
            };
            let plan = match site {
                _ if first < index => Plan::Same(first),
                SitePlan::Global(links) => table.candidates(links),
                SitePlan::Member(name) => Plan::Member(name),
                SitePlan::Check(constraint, parameter) => Plan::Check(constraint.clone(), *parameter),
            };
            table.plans.push(plan);
        }
        table.serialize(out)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<SitePlan>, D::Error> {
        Table::deserialize(input)?.into_sites().ok_or_else(|| serde::de::Error::custom("a site names nothing"))
    }
}
