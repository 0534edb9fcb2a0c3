"""How an LLM words an answer when it strays from the format that it was given. These are parts of patterns."""

# Before the words that it explains: "In this article, the term".
LEAD_IN = r"(?:in (?:this|the) [\w ]{1,30}, )?(?:(?:the|this) (?:(?:word|term|phrase|verb|mention|event) )?)?"
# After them: "here means".
DEFINING_VERB = r",? (?:here |in (?:this|the) \w+,? )?(?:refers?|means|describes|denotes)\b(?: to\b)?"
REFUSAL = r"I(?:['’]m| am) (?:sorry|unable)|I can(?:not|['’]t)\b"
# Before an answer's number: "Answer to Question 3", "A3".
BEFORE_NUMBER = r"(?:Answer to )?(?:Question|Answer|Mention) #?|[QA]"
