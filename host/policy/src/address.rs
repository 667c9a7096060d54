//! Which IP addresses a request may be sent to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use ipnet::IpNet;

/// What an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The internet.
    Public,
    /// This machine.
    Loopback,
    /// A private network, or a range that is reserved.
    Private,
    /// The local link, or a cloud's metadata service, which hands out the machine's credentials.
    LinkLocal,
}

/// From IANA's special-purpose registries, and the clouds' metadata addresses. The first match counts.
static RANGES: LazyLock<Vec<(IpNet, Class)>> = LazyLock::new(|| {
    [
        // Connecting to the unspecified address reaches this machine.
        (Class::Loopback, "127.0.0.0/8 0.0.0.0/32 ::1/128 ::/128"),
        (Class::LinkLocal, "169.254.0.0/16 fe80::/10 100.100.100.200/32 168.63.129.16/32 192.0.0.192/32"),
        (Class::LinkLocal, "fd00:ec2::/32 fd20:ce::254/128"),
        (Class::Private, "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24"),
        (Class::Private, "192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3"),
        (Class::Private, "2001::/23 2001:db8::/32 3fff::/20"),
        (Class::Public, "0.0.0.0/0 2000::/3"),
    ]
    .into_iter()
    .flat_map(|(class, ranges)| ranges.split(' ').map(move |range| (range.parse().expect("a valid range"), class)))
    .collect()
});

/// Classifies an address. One that wraps an IPv4 address counts as that address.
pub fn classify(address: IpAddr) -> Class {
    let address = match address {
        IpAddr::V6(outer) => wrapped(outer).map_or(address, IpAddr::V4),
        IpAddr::V4(_) => address,
    };
    RANGES.iter().find(|(range, _)| range.contains(&address)).map_or(Class::Private, |(_, class)| *class)
}

/// The IPv4 address within an IPv4-mapped, NAT64 or 6to4 address.
fn wrapped(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}

/// The addresses that a host name may resolve to. No name may lead to a link-local address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Public ones, for a name that the author chose.
    Public,
    /// This machine's, for `localhost`.
    Loopback,
    /// Public or private ones, for a name that the operator chose.
    Private,
}

/// A name resolved to an address beyond its [`Reach`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("its host resolves to {0}, an address that this rule may not reach")]
pub struct OutOfReach(pub IpAddr);

impl Reach {
    /// The addresses to dial, given a resolver's one answer. A single address out of reach refuses them all.
    pub fn plan(self, answer: impl IntoIterator<Item = IpAddr>) -> Result<Vec<IpAddr>, OutOfReach> {
        let check = |address| match (self, classify(address)) {
            (Self::Public, Class::Public) | (Self::Loopback, Class::Loopback) => Ok(address),
            (Self::Private, Class::Public | Class::Loopback | Class::Private) => Ok(address),
            _ => Err(OutOfReach(address)),
        };
        answer.into_iter().map(check).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addresses(text: &str) -> Vec<IpAddr> {
        text.split_whitespace().map(|address| address.parse().unwrap()).collect()
    }

    const PUBLIC: &str = "1.2.3.4 172.32.0.1 100.128.0.1 2600::1 ::ffff:1.2.3.4 64:ff9b::1.2.3.4 2002:102:304::1";
    const LOOPBACK: &str = "127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1";
    const PRIVATE: &str = "10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 224.0.0.1 255.255.255.255 fd12::1 ff02::1 \
        ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1 ::10.0.0.1 fec0::1";
    const LINK_LOCAL: &str = "169.254.1.1 fe80::1 ::ffff:169.254.1.1 64:ff9b::169.254.1.1 fd00:ec2::1";

    #[test]
    fn rule_7_each_reach_admits_only_its_own_classes() {
        for (list, admitted_by) in [
            (PUBLIC, vec![Reach::Public, Reach::Private]),
            (LOOPBACK, vec![Reach::Loopback, Reach::Private]),
            (PRIVATE, vec![Reach::Private]),
            (LINK_LOCAL, vec![]),
        ] {
            for address in addresses(list) {
                for reach in [Reach::Public, Reach::Loopback, Reach::Private] {
                    assert_eq!(reach.plan([address]).is_ok(), admitted_by.contains(&reach), "{address} {reach:?}");
                }
            }
        }
    }

    #[test]
    fn rule_7_a_mixed_answer_is_refused_whole() {
        let answer = addresses("1.2.3.4 10.0.0.1");
        assert_eq!(Reach::Public.plan(answer.clone()), Err(OutOfReach(answer[1])));
    }

    #[test]
    fn rule_6_a_plan_holds_the_one_answer_that_was_checked() {
        let mut resolver = [addresses("1.2.3.4"), addresses("10.0.0.1")].into_iter();
        assert_eq!(Reach::Public.plan(resolver.next().unwrap()), Ok(addresses("1.2.3.4")));
        assert!(Reach::Public.plan(resolver.next().unwrap()).is_err());
    }
}
