//! `ipaddress`: addresses and networks as values.

use std::cmp::Ordering;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::library::{ClassEntry, Module};
use crate::value::{Arguments, Builtin, Class, Fallible, Fault, Heap, Native, Value, raise};
use crate::wording::clip;

static ADDRESS_4: Class = Class::new("IPv4Address");
static ADDRESS_6: Class = Class::new("IPv6Address");
static NETWORK_4: Class = Class::new("IPv4Network");
static NETWORK_6: Class = Class::new("IPv6Network");

const ADDRESS_ATTRIBUTES: &[&str] = &["version", "is_private", "is_global", "is_loopback"];
const NETWORK_ATTRIBUTES: &[&str] =
    &["version", "prefixlen", "num_addresses", "network_address", "broadcast_address"];

pub(super) static MODULE: Module = Module {
    functions: &[
        Builtin::native("ip_address", &["address"], |heap, arguments| {
            let address = Address::parse(&text_of(heap, arguments.get(0))?)?;
            heap.new_native(address)
        }),
        Builtin::native("ip_network", &["address", "strict?"], new_network),
    ],
    classes: &[
        ClassEntry { name: "", attributes: ADDRESS_ATTRIBUTES, ..ClassEntry::of(&ADDRESS_4) },
        ClassEntry { name: "", attributes: ADDRESS_ATTRIBUTES, ..ClassEntry::of(&ADDRESS_6) },
        ClassEntry { name: "", attributes: NETWORK_ATTRIBUTES, ..ClassEntry::of(&NETWORK_4) },
        ClassEntry { name: "", attributes: NETWORK_ATTRIBUTES, ..ClassEntry::of(&NETWORK_6) },
    ],
    ..Module::named("ipaddress")
};

/// The blocks that the IANA's special-purpose registries mark as not globally reachable.
const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.2.0/24 \
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 \
    ::/127 100::/64 2001:db8::/32 fc00::/7 fe80::/10";
/// Patch releases of CPython 3.11 disagree about these.
const DISPUTED: &str = "192.0.0.0/24 64:ff9b:1::/48 2001::/23 2002::/16";
/// Carrier-grade NAT, which is neither private nor global.
const SHARED: &str = "100.64.0.0/10";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Address(IpAddr);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Network {
    first: Address,
    prefix: u32,
}

fn text_of(heap: &mut Heap, value: Value) -> Fallible<String> {
    match value {
        Value::Str(_) | Value::Native(_) | Value::None => crate::ops::str(heap, value),
        _ => Err(Fault::unsupported("write an address or a network as text")),
    }
}

fn new_network(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let text = text_of(heap, arguments.get(0))?;
    let (network, has_host_bits) = Network::parse(&text)?;
    if has_host_bits && heap.is_truthy(arguments.given(1).unwrap_or(Value::Bool(true)))? {
        raise!(VALUE_ERROR, "{text} has host bits set");
    }
    heap.new_native(network)
}

impl Address {
    fn parse(text: &str) -> Fallible<Self> {
        match text.parse::<IpAddr>() {
            Ok(IpAddr::V6(address)) if address.to_ipv4_mapped().is_some() => {
                Err(Fault::unsupported("IPv4 addresses inside IPv6 ones are not supported"))
            }
            Ok(address) => Ok(Self(address)),
            Err(_) if text.contains('%') => Err(Fault::unsupported("IPv6 zones are not supported")),
            Err(_) => raise!(
                VALUE_ERROR,
                "'{}' does not appear to be an IPv4 or IPv6 address",
                clip(text, 60)
            ),
        }
    }

    fn width(self) -> u32 {
        if self.0.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
    }

    fn bits(self) -> u128 {
        match self.0 {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        }
    }

    fn with_bits(self, bits: u128) -> Self {
        Self(match self.0 {
            IpAddr::V4(_) => Ipv4Addr::from_bits(bits as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(bits).into(),
        })
    }

    fn version(self) -> Value {
        Value::Int(if self.0.is_ipv4() { 4 } else { 6 })
    }

    fn is_in(self, blocks: &str) -> bool {
        let mut blocks = blocks.split_whitespace().filter_map(|block| Network::parse(block).ok());
        blocks.any(|(block, _)| block.has(self))
    }

    fn is_private(self) -> Fallible<bool> {
        if self.is_in(DISPUTED) {
            return Err(Fault::unsupported(format!(
                "whether {} is private is not settled",
                self.0
            )));
        }
        Ok(self.is_in(PRIVATE))
    }
}

impl Network {
    /// Also tells whether the text has bits set past the prefix.
    fn parse(text: &str) -> Fallible<(Self, bool)> {
        let (address, prefix) = text.split_once('/').map_or((text, None), |(a, b)| (a, Some(b)));
        let address = Address::parse(address)?;
        let prefix = match prefix {
            None => Some(address.width()),
            Some(mask) if mask.contains('.') => {
                return Err(Fault::unsupported("write a network's mask as a length, such as /24"));
            }
            Some(digits) => digits.parse().ok().filter(|_| !digits.starts_with('+')),
        };
        let Some(prefix) = prefix.filter(|prefix| *prefix <= address.width()) else {
            raise!(
                VALUE_ERROR,
                "'{}' does not appear to be an IPv4 or IPv6 network",
                clip(text, 60)
            );
        };
        let host_mask = Self { first: address, prefix }.host_mask();
        let first = address.with_bits(address.bits() & !host_mask);
        Ok((Self { first, prefix }, first != address))
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(u128::BITS - (self.first.width() - self.prefix)).unwrap_or(0)
    }

    fn has(self, address: Address) -> bool {
        address.width() == self.first.width()
            && address.bits() & !self.host_mask() == self.first.bits()
    }
}

impl Native for Address {
    fn class(&self) -> &'static Class {
        if self.0.is_ipv4() { &ADDRESS_4 } else { &ADDRESS_6 }
    }

    fn repr(&self, _: &mut Heap) -> Fallible<String> {
        Ok(format!("{}('{}')", self.class().name, self.0))
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.0.to_string())
    }

    fn format(&self, _: &mut Heap, _: &str) -> Fallible<String> {
        Err(Fault::unsupported("format str(address) instead"))
    }

    fn json_text(&self) -> Option<String> {
        Some(self.0.to_string())
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(heap.native::<Self>(other)?.map(|other| other == self))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self)))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        let other = heap.native::<Self>(other)?.filter(|other| other.width() == self.width());
        Ok(other.map(|other| self.bits().cmp(&other.bits())))
    }

    fn to_int(&self, heap: &mut Heap) -> Fallible<Option<Value>> {
        heap.new_integer(self.bits().into()).map(Some)
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        heap.step(100)?;
        Ok(Some(match name {
            "version" => self.version(),
            "is_private" => self.is_private()?.into(),
            "is_global" => (!self.is_private()? && !self.is_in(SHARED)).into(),
            "is_loopback" => self.0.is_loopback().into(),
            _ => return Ok(None),
        }))
    }
}

impl Native for Network {
    fn class(&self) -> &'static Class {
        if self.first.0.is_ipv4() { &NETWORK_4 } else { &NETWORK_6 }
    }

    fn repr(&self, heap: &mut Heap) -> Fallible<String> {
        Ok(format!("{}('{}')", self.class().name, self.str(heap)?))
    }

    fn str(&self, _: &mut Heap) -> Fallible<String> {
        Ok(self.json_text().unwrap_or_default())
    }

    fn json_text(&self) -> Option<String> {
        Some(format!("{}/{}", self.first.0, self.prefix))
    }

    fn equals(&self, heap: &mut Heap, other: Value) -> Fallible<Option<bool>> {
        Ok(heap.native::<Self>(other)?.map(|other| other == self))
    }

    fn hash(&self, heap: &mut Heap) -> Fallible<Option<u64>> {
        Ok(Some(heap.hash_of(self)))
    }

    fn compare(&self, heap: &mut Heap, other: Value) -> Fallible<Option<Ordering>> {
        let other =
            heap.native::<Self>(other)?.filter(|other| other.first.width() == self.first.width());
        let key = |network: &Self| (network.first.bits(), network.prefix);
        Ok(other.map(|other| key(self).cmp(&key(other))))
    }

    fn contains(&self, heap: &mut Heap, item: Value) -> Fallible<Option<bool>> {
        match heap.native::<Address>(item)? {
            Some(address) => Ok(Some(self.has(*address))),
            None => Err(Fault::unsupported("write ip_address(text) in network")),
        }
    }

    fn iterate(&self, _: &mut Heap) -> Fallible<Value> {
        Err(Fault::unsupported("a network's addresses cannot be listed"))
    }

    fn item(&self, heap: &mut Heap, _: Value) -> Fallible<Value> {
        self.iterate(heap)
    }

    fn attribute(&self, heap: &mut Heap, name: &str) -> Fallible<Option<Value>> {
        let last = self.first.with_bits(self.first.bits() | self.host_mask());
        Ok(Some(match name {
            "version" => self.first.version(),
            "prefixlen" => Value::Int(self.prefix.into()),
            "num_addresses" => heap.new_integer(num_bigint::BigInt::from(self.host_mask()) + 1)?,
            "network_address" => heap.new_native(self.first)?,
            "broadcast_address" => heap.new_native(last)?,
            _ => return Ok(None),
        }))
    }
}
