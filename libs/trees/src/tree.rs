//! One tree: nested as it is grown and stored, and flat as it predicts.

use serde::{Deserialize, Serialize};

/// Rows that descend together, so that the processor need not wait on one. They stay in its cache.
pub(crate) const BATCH: usize = 64;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Node {
    Leaf(f64),
    /// A feature, a threshold, and the trees for values up to it and above it.
    Split(usize, f64, Box<[Node; 2]>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Node", into = "Node")]
pub(crate) struct Tree {
    /// The root comes first.
    steps: Vec<FlatNode>,
    depth: usize,
}

/// A leaf leads to itself on both sides, so that every row takes as many steps, without a branch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct FlatNode {
    feature: usize,
    /// A split's threshold, or a leaf's value.
    number: f64,
    sides: [u32; 2],
}

impl Tree {
    /// Adds its value for each of up to [`BATCH`] rows to that row's sum.
    pub(crate) fn add_to(&self, sums: &mut [f64], rows: &[f64], width: usize) {
        let places = &mut [0; BATCH][..sums.len()];
        for _ in 0..self.depth {
            for (row, place) in places.iter_mut().enumerate() {
                let step = &self.steps[*place as usize];
                *place = step.sides[usize::from(rows[row * width + step.feature] > step.number)];
            }
        }
        for (sum, &mut place) in sums.iter_mut().zip(places) {
            *sum += self.steps[place as usize].number;
        }
    }

    pub(crate) fn fits(&self, width: usize) -> bool {
        self.steps.iter().all(|step| step.feature < width)
    }

    /// Appends `node`, which lies `depth` under the root, and returns its place.
    fn push(&mut self, node: &Node, depth: usize) -> u32 {
        let place = self.steps.len();
        let (feature, number) = match *node {
            Node::Leaf(value) => (0, value),
            Node::Split(feature, threshold, _) => (feature, threshold),
        };
        self.steps.push(FlatNode {
            feature,
            number,
            sides: [place as u32; 2],
        });
        self.depth = self.depth.max(depth);
        if let Node::Split(.., sides) = node {
            self.steps[place].sides = sides.each_ref().map(|side| self.push(side, depth + 1));
        }
        place as u32
    }

    fn node(&self, place: u32) -> Node {
        let FlatNode {
            feature,
            number,
            sides,
        } = self.steps[place as usize];
        if sides[0] == place {
            Node::Leaf(number)
        } else {
            Node::Split(feature, number, Box::new(sides.map(|side| self.node(side))))
        }
    }
}

impl From<Node> for Tree {
    fn from(root: Node) -> Self {
        let mut tree = Self {
            steps: Vec::new(),
            depth: 0,
        };
        tree.push(&root, 0);
        tree.steps.shrink_to_fit();
        tree
    }
}

impl From<Tree> for Node {
    fn from(tree: Tree) -> Self {
        tree.node(0)
    }
}

/// `value` to five significant digits. All seventeen would double a model's file.
pub(crate) fn shortened(value: f64) -> f64 {
    let scale = 10_f64.powf(4.0 - value.abs().log10().floor());
    Some((value * scale).round() / scale)
        .filter(|short| short.is_finite())
        .unwrap_or(value)
}
